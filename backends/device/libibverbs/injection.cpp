#include "pollab/backends/device/libibverbs/injection.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "pollab/backends/device/libibverbs/requests.hpp"
#include "pollab/backends/device/rank/runtime.hpp"

namespace pollab::device::ibverbs {
namespace {

/// Counts one more, and calls `strike` with each fault that it meets.
template <class Strike>
void count_for_faults(Counted counted, std::string_view verb, Strike strike) {
  Channel& shared = rank::channel();
  const std::uint64_t ordinal = ++shared.fault_counts[static_cast<std::size_t>(counted)];
  for (std::size_t index = 0; index < shared.faults.count; ++index) {
    const Fault& fault = shared.faults.faults[index];
    const std::uint64_t own_seed = shared.setup.seed * FaultPlan::most_faults + index;
    if (fault.counted != counted || !fault.strikes(ordinal, own_seed)) continue;
    Strikes& strikes = shared.strikes[index];
    if (strikes.count++ == 0) {
      strikes.first_ordinal = ordinal;
      verb.copy(strikes.first_verb.data(), strikes.first_verb.size() - 1);
    }
    strike(fault);
  }
}

}  // namespace

int injected_error(const char* verb, Counted also) {
  if (rank::channel().faults.count == 0) return 0;
  const rank::Call call;
  int error = 0;
  const auto strike = [&](const Fault& fault) {
    if (fault.effect == Fault::Effect::error) error = fault.error;
    if (fault.effect == Fault::Effect::port_down) tell_adapter(rank::now(), Outage{fault.outage});
    if (fault.effect != Fault::Effect::death) return;
    rank::channel().was_killed = true;
    syscall(SYS_kill, rank::channel().process_id, SIGKILL);
  };
  count_for_faults(Counted::calls, verb, strike);
  if (also != Counted::calls) count_for_faults(also, verb, strike);
  if (error == 0) return 0;
  // A loop that tries again is not idle, and must not stop the clock.
  rank::note_progress();
  rank::spend(sim::Activity::posting, rank::channel().setup.costs.system_call);
  return error;
}

std::uint8_t copies_of_datagram() {
  bool is_lost = false;
  bool is_repeated = false;
  count_for_faults(Counted::datagrams, "", [&](const Fault& fault) {
    (fault.effect == Fault::Effect::loss ? is_lost : is_repeated) = true;
  });
  if (is_lost) return 0;
  return is_repeated ? 2 : 1;
}

}  // namespace pollab::device::ibverbs
