#include "pollab/backends/sim/waiting_loop.hpp"

#include <utility>

#include "pollab/backends/sim/rank.hpp"
#include "pollab/backends/sim/run.hpp"

namespace pollab::sim {
namespace {

class WaitingLoop final : public LoopObserver {
 public:
  explicit WaitingLoop(SimRank& rank) : inbox_(rank.reception.inbox), host_(rank.fabric.host()) {}

  Picoseconds on_empty_test(const Schedule& schedule, Picoseconds /*longest*/) override {
    const bool has_worked =
        std::exchange(requests_, host_.requests_started) != host_.requests_started;
    const bool may_end = has_worked || schedule.deadline != never ||
                         (vain_calls_ >= unexamined_calls && inbox_.holds_anything_for(schedule));
    vain_calls_ = may_end ? 0 : vain_calls_ + 1;
    if (waits_for_ever()) host_.cluster.note_idle_loop();
    return Picoseconds{0};
  }
  void on_arrival(Picoseconds /*visible_at*/) override { vain_calls_ = 0; }
  void on_other_work() override { vain_calls_ = 0; }
  void on_sleep(Picoseconds /*duration*/) override { vain_calls_ = 0; }

  void amend(Counters& /*counters*/) const override {}
  [[nodiscard]] bool looks_endless() const override { return waits_for_ever(); }
  [[nodiscard]] bool is_stuck() const override { return waits_for_ever(); }

  // A loop may ask for one source in each call, and a pass may probe only one ring.
  [[nodiscard]] bool waits_for_ever() const override {
    constexpr std::int64_t calls_per_ring = 8;
    const JobSpec& job = host_.cluster.spec;
    const std::int64_t rings = std::int64_t{job.ranks} + job.engine.idle_rings;
    return vain_calls_ >= unexamined_calls + calls_per_ring * rings &&
           requests_ == host_.requests_started;
  }

 private:
  /// Most loops end sooner, and need not pay for a look at the inbox.
  static constexpr std::int64_t unexamined_calls = 1000;

  const Inbox& inbox_;
  SimHost& host_;
  std::int64_t vain_calls_ = 0;
  std::uint64_t requests_ = 0;
};

}  // namespace

void trust_loops_to_wait() {
  SimRank& rank = running_rank();
  rank.tests.observe_with([&rank] { return std::make_unique<WaitingLoop>(rank); });
}

}  // namespace pollab::sim
