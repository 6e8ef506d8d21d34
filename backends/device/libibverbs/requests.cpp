#include "pollab/backends/device/libibverbs/requests.hpp"

#include <algorithm>

#include "pollab/backends/device/rank/runtime.hpp"

namespace pollab::device::ibverbs {

Bytes tell_adapter(Picoseconds time, const RequestBody& request, std::size_t data_bytes) {
  // Threads have clocks of their own, which differ a little. An answer is no thread's.
  static Picoseconds latest{0};
  if (!std::holds_alternative<Answer>(request)) time = latest = std::max(latest, time);

  const Record<RequestBody> record{time, data_bytes, request};
  Log& log = rank::channel().requests;
  if (!log.has_room_for(sizeof record + data_bytes)) {
    rank::fail("posted more than " + std::to_string(Log::capacity_bytes >> 30) +
               " GiB at one time, which the simulated adapter cannot hold");
  }
  rank::note_posted();
  return append(log, record);
}

void pay_for_command(Picoseconds cost) {
  rank::note_progress();
  rank::spend(sim::Activity::posting, cost);
  rank::catch_up();
}

}  // namespace pollab::device::ibverbs
