// The scripted fabric's clock, memory, events, threads and reports.
#include "pollab/backends/scripted/fabric.hpp"

#include "pollab/engine/errors.hpp"

namespace pollab::scripted {

ScriptedFabric::ScriptedFabric(Rank rank, const JobSpec& spec, const Conditions& conditions,
                               Network& network, Scheduler& scheduler)
    : rank_(rank),
      size_(spec.ranks),
      config_(spec.engine),
      conditions_(conditions),
      network_(network),
      scheduler_(scheduler),
      dice_(conditions.timing_seed.value_or(0), static_cast<std::uint64_t>(rank)),
      free_receive_entries_(spec.engine.receive_queue_entries),
      registrations_(rank) {
  network.join(*this);
}

void ScriptedFabric::require(bool rule_kept, std::string_view complaint) const {
  if (!rule_kept) {
    throw RunError("the engine of rank " + std::to_string(rank_) + " " + std::string(complaint));
  }
}

void ScriptedFabric::enter() {
  scheduler_.preempt();
  const bool holds_lock = lock_tickets_ > lock_served_ && lock_holder_ == scheduler_.current();
  require(progress_thread_ == nullptr || holds_lock, "uses the fabric without the lock");
}

void ScriptedFabric::spend(std::uint64_t& account, const Scheduler::Condition& ready,
                           Picoseconds deadline) {
  const Picoseconds start = now();
  scheduler_.park(ready, deadline);
  if (progress_thread_ == nullptr || scheduler_.current() != progress_thread_) {
    account += static_cast<std::uint64_t>((now() - start).count());
  }
}

void ScriptedFabric::charge(Work work, std::size_t units) {
  charged_[work] += units;
  // A rank that works through messages that have already arrived moves no packet, yet has not hung.
  if (work == Work::request) network_.note_request();
}

void ScriptedFabric::compute(Picoseconds cpu_time) {
  const auto nothing = [] { return false; };
  spend(counters_.computing_ps, nothing, now() + cpu_time);
}

void ScriptedFabric::sleep(Picoseconds duration) {
  const auto nothing = [] { return false; };
  spend(counters_.sleeping_ps, nothing, now() + duration);
}

MemoryKey ScriptedFabric::register_memory(ConstBytes memory) {
  const bool fails = ++registration_attempts_ == conditions_.failing_registration ||
                     dice_.percent(conditions_.registration_failure_percent);
  return fails ? 0 : registrations_.add(memory);
}

EventTicket ScriptedFabric::arm() {
  if (before_arm) before_arm();
  scheduler_.preempt();
  armed_ = true;
  return events_;
}

void ScriptedFabric::wait_event(EventTicket ticket, Picoseconds deadline) {
  if (before_wait) before_wait();
  scheduler_.preempt();
  if (conditions_.defects.loses_wake_ups) ticket = events_;
  const bool returns_early = conditions_.timing_seed && dice_.percent(5);
  const auto woken = [&] { return returns_early || events_ != ticket; };
  spend(counters_.sleeping_ps, woken, deadline);
}

void ScriptedFabric::start_thread(std::function<void()> body) {
  progress_thread_ = scheduler_.spawn(Scheduler::Role::progress, std::move(body));
}

void ScriptedFabric::join_thread() {
  scheduler_.park_unless_stopped([this] { return Scheduler::finished(progress_thread_); });
  progress_thread_ = nullptr;
}

// Neither of these two unwinds a stopped thread, since destructors call them.
void ScriptedFabric::lock() {
  const std::uint64_t ticket = lock_tickets_++;
  if (ticket != lock_served_ || (conditions_.timing_seed && dice_.percent(20))) {
    scheduler_.park_unless_stopped([&] { return ticket == lock_served_; });
  }
  lock_holder_ = scheduler_.current();
}

void ScriptedFabric::unlock() {
  ++lock_served_;
}

void ScriptedFabric::read_counters(Counters& counters) const {
  const auto elapsed_ps = static_cast<std::uint64_t>(now().count());
  counters += counters_;
  counters.cpu_busy_ps = elapsed_ps - counters_.sleeping_ps;
  counters.polling_ps = counters.cpu_busy_ps - counters_.computing_ps;
}

Footprint ScriptedFabric::footprint() const {
  Footprint footprint;
  std::uint64_t rings = config_.fast_path == FastPath::off ? 0 : config_.idle_rings;
  for (const auto& [rank, peer] : peers_) {
    footprint.queue_pairs += peer.connected ? 1 : 0;
    rings += peer.open ? 1 : 0;
  }
  if (always_rings()) rings += static_cast<std::uint64_t>(size_ - 1);
  footprint.pinned_bytes = rings * config_.ring_slots * config_.ring_slot_bytes +
                           config_.receive_queue_entries * config_.send_payload_bytes() +
                           registrations_.most_bytes();
  return footprint;
}

std::vector<Rank> ScriptedFabric::occupied_rings() const {
  std::vector<Rank> occupied;
  for (const auto& [rank, peer] : peers_) {
    if (!peer.ring.empty()) occupied.push_back(rank);
  }
  return occupied;
}

}  // namespace pollab::scripted
