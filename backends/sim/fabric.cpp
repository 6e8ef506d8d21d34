// A simulated rank's start, its clock and its reports.
#include "pollab/backends/sim/fabric.hpp"

#include "pollab/engine/errors.hpp"

namespace pollab::sim {

static_assert(Fabric<SimFabric>);

SimFabric::SimFabric(Cluster& cluster, Rank rank)
    : cluster_(cluster),
      rank_(rank),
      receive_buffers_(cluster.spec.engine.receive_queue_entries),
      application_(cluster.kernel, cluster.costs.hardware, cluster.place(rank, false), *this),
      send_buffers_(cluster.platform.send_queue_entries) {
  if (cluster.spec.engine.progress_thread == ProgressThread::off) return;
  progress_.reset(
      new SecondThread{{cluster.kernel, cluster.costs.hardware, cluster.place(rank, true), *this}});
}

void SimFabric::start(std::function<void()> body) {
  cluster_.kernel.spawn(application_, [this, body = std::move(body)] {
    body();
    finished_at_ = application_.now();
    application_.leave_core();
  });
  application_.wake_by(Picoseconds{0});
  if (progress_ != nullptr)
    cluster_.kernel.spawn(progress_->thread, [this] { run_second_thread(); });
}

void SimFabric::check_duration(Picoseconds duration) {
  // Noise can stretch it, so this leaves a margin.
  if (duration >= end_of_time / 2 - now()) {
    throw RunError("simulated time would pass its limit of 26 days");
  }
}

void SimFabric::compute(Picoseconds cpu_time) {
  check_duration(cpu_time);
  if (cpu_time > Picoseconds{0}) thread().spend(Activity::computing, cpu_time);
}

void SimFabric::sleep(Picoseconds duration) {
  check_duration(duration);
  if (test_loop_) test_loop_->on_sleep(duration);
  thread().sleep(std::max(duration, Picoseconds{0}));
}

void SimFabric::read_counters(Counters& counters) {
  const auto picoseconds = [](Picoseconds time) {
    return static_cast<std::uint64_t>(time.count());
  };
  const Thread& own = application_;
  counters.ring_probes = counts_.ring_probes;
  counters.empty_ring_probes = counts_.empty_ring_probes;
  counters.doorbell_probes = counts_.doorbell_probes;
  counters.completion_polls = counts_.completion_polls;
  counters.receiver_not_ready = counts_.receiver_not_ready;
  counters.interrupts = counts_.interrupts;
  counters.cpu_busy_ps = picoseconds(own.cpu_time());
  if (progress_ != nullptr) counters.cpu_busy_ps += picoseconds(progress_->published_cpu_time);
  counters.polling_ps = picoseconds(own.spent(Activity::polling));
  counters.matching_ps = picoseconds(own.spent(Activity::matching));
  counters.copying_ps = picoseconds(own.spent(Activity::copying));
  counters.posting_ps = picoseconds(own.spent(Activity::posting));
  counters.computing_ps = picoseconds(own.spent(Activity::computing));
  counters.sleeping_ps = picoseconds(own.now() - own.cpu_time() + own.spent(Activity::waking));
  if (test_loop_) test_loop_->amend(counters);
}

Footprint SimFabric::footprint() const {
  const JobSpec& spec = cluster_.spec;
  const EngineConfig& engine = spec.engine;
  std::uint64_t rings = registered_rings_ + local_rings_.size();
  if (engine.fast_path != FastPath::off) rings += engine.idle_rings;
  std::uint64_t queue_pairs = connected_.size();
  if (engine.fast_path == FastPath::always) {
    const Rank from_own_node_on = spec.ranks - (rank_ - rank_ % spec.ranks_per_node);
    rings += static_cast<std::uint64_t>(spec.ranks - 1);
    queue_pairs =
        static_cast<std::uint64_t>(spec.ranks - std::min(spec.ranks_per_node, from_own_node_on));
  }

  const std::uint64_t buffers = engine.receive_queue_entries + cluster_.platform.send_queue_entries;
  return {.pinned_bytes = rings * engine.ring_slots * engine.ring_slot_bytes +
                          buffers * (sizeof(PacketHeader) + engine.send_payload_bytes()) +
                          queue_pairs * cluster_.costs.hardware.queue_pair_bytes +
                          most_registered_bytes_,
          .queue_pairs = queue_pairs};
}

std::vector<Rank> SimFabric::occupied_rings() const {
  std::vector<Rank> peers;
  for (const RingIndex::Ring& ring : inbox_.rings.rings()) peers.push_back(ring.peer);
  return peers;
}

std::string SimFabric::describe_wait() const {
  return endpoint_ != nullptr ? endpoint_->describe_wait() : "";
}

bool SimFabric::is_stuck() const {
  const auto is_stuck = [this](const Thread& one) {
    if (&one != endless_poll_.thread) return one.is_blocked();
    const bool must_stop = polls_until_lock_wanted_ && lock_is_wanted();
    return !must_stop && !could_find_anything(*endless_poll_.schedule);
  };
  if (finished_at_ != never) return true;
  return is_stuck(application_) &&
         (progress_ == nullptr || !progress_->running || is_stuck(progress_->thread));
}

}  // namespace pollab::sim
