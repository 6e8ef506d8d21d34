// The scripted fabric's rings, doorbells and completion queue, as the engine reads them.
#include "pollab/backends/scripted/fabric.hpp"

namespace pollab::scripted {

struct ScriptedFabric::Prober {
  ScriptedFabric& fabric;

  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    fabric.enter();
    for (std::size_t empty = 0; empty < count; ++empty) {
      const Rank peer = (*segment.members)[first + empty];
      // Pausing at every quiet ring would add steps to a long scan, and nothing else.
      if (!fabric.network_.in_flight({peer, fabric.rank_}).empty()) fabric.scheduler_.preempt();
      if (segment.source == Source::rings ? fabric.ring_holds_packet(peer) : probe_doorbell(peer)) {
        return empty;
      }
    }
    return count;
  }

  bool probe_doorbell(Rank peer) {
    ++fabric.counters_.doorbell_probes;
    const auto known = fabric.peers_.find(peer);
    return known != fabric.peers_.end() && known->second.doorbell;
  }

  bool poll_completions() { return fabric.poll_completions(); }
};

bool ScriptedFabric::has_ring_from(Rank peer) {
  if (peer < 0 || peer == rank_ || config_.fast_path == FastPath::off) return false;
  if (peer >= size_) return peer - size_ < static_cast<Rank>(config_.idle_rings);
  return always_rings() || peers_[peer].open;
}

std::optional<RemoteAddress> ScriptedFabric::open_ring(Rank peer) {
  require(!has_ring_from(peer), "opens a ring twice");
  if (dice_.percent(conditions_.ring_failure_percent)) return std::nullopt;
  peers_[peer].open = true;
  return RemoteAddress{static_cast<std::uint64_t>(peer), static_cast<MemoryKey>(rank_) + 1};
}

void ScriptedFabric::close_ring(Rank peer) {
  require(
      peers_[peer].open && peers_[peer].ring.empty() && !network_.fabric(peer).has_ring_to(rank_),
      "closes a ring that is not open, not empty, or still attached by its writer");
  peers_[peer].open = false;
}

PollResult ScriptedFabric::poll(Schedule& schedule, const PollLimit& limit) {
  for (const Rank peer : doorbells_to_clear_) peers_[peer].doorbell = false;
  doorbells_to_clear_.clear();

  Prober prober{*this};
  std::uint64_t passes_since_arrival = 0;
  for (std::uint64_t passes = 1;; ++passes) {
    const std::uint64_t arrivals = arrivals_;
    scheduler_.tick();
    charge(Work::bookkeeping, schedule.overhead);
    if (const PollResult result = run_pass(schedule, prober); result.found) return result;

    scheduler_.yield_after_empty_pass();
    if (passes >= limit.passes || now() >= limit.deadline) return {};
    if (limit.until_lock_wanted && lock_wanted()) return {};
    passes_since_arrival = arrivals_ == arrivals ? passes_since_arrival + 1 : 0;
    if (passes_since_arrival >= schedule.passes_to_cover()) {
      if (limit.passes != PollLimit::unlimited) return {};
      await_arrival(limit);
      passes_since_arrival = 0;
    }
  }
}

// The schedule has looked everywhere that it ever will, so a hang shows as a job with every
// thread parked.
void ScriptedFabric::await_arrival(const PollLimit& limit) {
  const auto worth_a_pass = [&, arrivals = arrivals_] {
    return arrivals_ != arrivals || (limit.until_lock_wanted && lock_wanted());
  };
  const bool sleeps = limit.pause == PollLimit::Pause::sleep;
  spend(sleeps ? counters_.sleeping_ps : counters_.polling_ps, worth_a_pass, limit.deadline);
}

bool ScriptedFabric::probe_ring(Rank peer) {
  enter();
  return ring_holds_packet(peer);
}

bool ScriptedFabric::ring_holds_packet(Rank peer) {
  require(!lending_, "polls while it borrows a packet");
  if (!has_ring_from(peer)) {
    require(false, "polls a ring of rank " + std::to_string(peer) +
                       " that does not exist; a segment may hold only members of rings()");
  }
  const auto known = peers_.find(peer);
  const bool found = known != peers_.end() && !known->second.ring.empty();
  ++counters_.ring_probes;
  if (!found) ++counters_.empty_ring_probes;
  return found;
}

Packet ScriptedFabric::ring_front(Rank peer) {
  require(!peers_[peer].ring.empty(), "reads an empty ring");
  lending_ = true;
  return peers_[peer].ring.front().packet();
}

void ScriptedFabric::ring_pop(Rank peer) {
  std::list<Post>& ring = peers_[peer].ring;
  require(!ring.empty(), "pops an empty ring");
  lending_ = false;
  network_.note_read(ring.front());
  ring.pop_front();
}

void ScriptedFabric::clear_doorbell(Rank peer) {
  enter();
  if (conditions_.defects.clears_doorbells_late) {
    doorbells_to_clear_.push_back(peer);
  } else {
    peers_[peer].doorbell = false;
  }
}

bool ScriptedFabric::poll_completions() {
  enter();
  require(fetched_ == 0, "polls the completion queue before it has taken the last batch");
  ++counters_.completion_polls;
  fetched_ = std::min<std::size_t>(completion_queue_.size(), config_.completion_batch);
  return fetched_ > 0;
}

const Completion* ScriptedFabric::completion_front() {
  if (fetched_ == 0) return nullptr;
  const Post& post = completion_queue_.front();
  switch (post.kind) {
    case Post::Kind::send:
      completion_ = {.kind = Completion::Kind::packet, .peer = post.from, .packet = post.packet()};
      lending_ = true;
      break;
    case Post::Kind::ring_write:
      completion_ = {.kind = Completion::Kind::ring_written, .peer = post.from};
      break;
    case Post::Kind::transfer_done:
      completion_ = {
          .kind = Completion::Kind::transfer_done, .peer = post.to, .token = post.transfer.token};
      break;
    default:
      completion_ = {.kind = Completion::Kind::room, .peer = post.to};
  }
  return &completion_;
}

void ScriptedFabric::completion_pop() {
  require(fetched_ > 0, "pops a completion that it has not fetched");
  const Post& post = completion_queue_.front();
  if (post.completes) ++free_receive_entries_;
  if (post.kind != Post::Kind::ring_write) network_.note_read(post);
  lending_ = false;
  completion_queue_.pop_front();
  --fetched_;
}

}  // namespace pollab::scripted
