// A simulated rank's clock, and where its time has gone.
#include "pollab/backends/sim/host.hpp"

#include "pollab/backends/sim/path/recorder.hpp"
#include "pollab/backends/sim/test_watch.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::sim {

SimHost::SimHost(const RankSetup& setup)
    : rank_(setup.rank),
      cluster(setup.cluster),
      application(cluster.kernel, cluster.place(rank_, false)),
      reception_(setup.reception),
      tests_(setup.tests) {
  if (cluster.spec.working_set_bytes > 0)
    caches = std::make_unique<RankCaches>(cluster.costs.hardware, cluster.spec.working_set_bytes);
  if (cluster.spec.engine.progress_thread != ProgressThread::off) {
    progress_.reset(new SecondThread{{cluster.kernel, cluster.place(rank_, true)}});
  }
  if (cluster.paths != nullptr)
    recorder = &cluster.paths->add_rank(application, progress_ ? &progress_->thread : nullptr);
}

void SimHost::check_duration(Picoseconds duration) {
  // Noise can stretch it, so this leaves a margin.
  if (duration >= end_of_time / 2 - now()) {
    throw RunError("simulated time would pass its limit of 26 days");
  }
}

void SimHost::compute(Picoseconds cpu_time) {
  check_duration(cpu_time);
  if (cpu_time <= Picoseconds{0}) return;
  if (recorder != nullptr) recorder->before_computing(cpu_time);
  thread().spend(Activity::computing, cpu_time);
  if (recorder != nullptr) recorder->after_computing();
  computed_since_poll += cpu_time;
  if (caches != nullptr) caches->compute(cpu_time);
}

void SimHost::pay_for_cold_engine(bool with_strategy) {
  if (&thread() != &application) return;
  const Picoseconds cost =
      caches->use_engine() + (with_strategy ? caches->use_strategy() : Picoseconds{0});
  if (cost > Picoseconds{0}) application.spend(Activity::matching, cost);
}

void SimHost::sleep(Picoseconds duration) {
  check_duration(duration);
  tests_.on_sleep(duration);
  duration = std::max(duration, Picoseconds{0});
  if (recorder != nullptr) recorder->before_sleeping(duration);
  thread().sleep(duration);
  if (recorder != nullptr) recorder->after_sleeping();
}

void SimHost::read_counters(Counters& counters) const {
  const auto picoseconds = [](Picoseconds time) {
    return static_cast<std::uint64_t>(time.count());
  };
  const Thread& own = application;
  counters.interrupts = interrupts_;
  counters.cpu_busy_ps = picoseconds(own.cpu_time());
  if (progress_ != nullptr) counters.cpu_busy_ps += picoseconds(progress_->published_cpu_time);
  counters.polling_ps = picoseconds(own.spent(Activity::polling));
  counters.matching_ps = picoseconds(own.spent(Activity::matching));
  counters.copying_ps = picoseconds(own.spent(Activity::copying));
  counters.posting_ps = picoseconds(own.spent(Activity::posting));
  counters.computing_ps = picoseconds(own.spent(Activity::computing));
  counters.sleeping_ps = picoseconds(own.now() - own.cpu_time() + own.spent(Activity::waking));
}

}  // namespace pollab::sim
