#include "pollab/backends/scripted/poller.hpp"

namespace pollab::scripted {

struct Poller::Prober {
  Poller& poller;

  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    poller.host_.enter();
    for (std::size_t empty = 0; empty < count; ++empty) {
      const Rank peer = (*segment.members)[first + empty];
      // Pausing at every quiet ring would add steps to a long scan, and nothing else.
      if (!poller.network_.in_flight({peer, poller.host_.rank()}).empty())
        poller.scheduler_.preempt();
      if (segment.source == Source::rings ? poller.ring_holds_packet(peer) : probe_doorbell(peer)) {
        return empty;
      }
    }
    return count;
  }

  bool probe_doorbell(Rank peer) {
    ++poller.counters_.doorbell_probes;
    return poller.inbox_.doorbells.contains(peer);
  }

  bool poll_completions() { return poller.poll_completions(); }
};

Poller::Poller(const FabricSetup& setup, Host& host, Transport& transport)
    : host_(host),
      transport_(transport),
      inbox_(transport.inbox()),
      config_(setup.spec.engine),
      conditions_(setup.conditions),
      network_(setup.network),
      scheduler_(setup.scheduler) {}

PollResult Poller::poll(Schedule& schedule, const PollLimit& limit) {
  for (const Rank peer : doorbells_to_clear_) inbox_.doorbells.erase(peer);
  doorbells_to_clear_.clear();

  Prober prober{*this};
  std::uint64_t passes_since_arrival = 0;
  for (std::uint64_t passes = 1;; ++passes) {
    const std::uint64_t arrivals = inbox_.arrivals;
    scheduler_.tick();
    host_.charge(Work::bookkeeping, schedule.overhead);
    if (const PollResult result = run_pass(schedule, prober); result.found) return result;

    scheduler_.yield_after_empty_pass();
    if (passes >= limit.passes || host_.now() >= limit.deadline) return {};
    if (limit.until_lock_wanted && host_.lock_is_wanted()) return {};
    passes_since_arrival = inbox_.arrivals == arrivals ? passes_since_arrival + 1 : 0;
    if (passes_since_arrival >= schedule.passes_to_cover()) {
      if (limit.passes != PollLimit::unlimited) return {};
      await_arrival(limit);
      passes_since_arrival = 0;
    }
  }
}

// The schedule has looked everywhere that it ever will, so a hang shows as a job with every
// thread parked.
void Poller::await_arrival(const PollLimit& limit) {
  const auto worth_a_pass = [&, arrivals = inbox_.arrivals] {
    return inbox_.arrivals != arrivals || (limit.until_lock_wanted && host_.lock_is_wanted());
  };
  host_.await(worth_a_pass, limit);
}

bool Poller::probe_ring(Rank peer) {
  host_.enter();
  return ring_holds_packet(peer);
}

bool Poller::ring_holds_packet(Rank peer) {
  host_.require(!lending_, "polls while it borrows a packet");
  if (!transport_.has_ring_from(peer)) {
    host_.require(false, "polls a ring of rank " + std::to_string(peer) +
                             " that does not exist; a segment may hold only members of rings()");
  }
  const auto known = inbox_.rings.find(peer);
  const bool found = known != inbox_.rings.end() && !known->second.empty();
  ++counters_.ring_probes;
  if (!found) ++counters_.empty_ring_probes;
  return found;
}

Packet Poller::ring_front(Rank peer) {
  host_.require(!inbox_.rings[peer].empty(), "reads an empty ring");
  lending_ = true;
  return inbox_.rings[peer].front().packet();
}

void Poller::ring_pop(Rank peer) {
  std::list<Post>& ring = inbox_.rings[peer];
  host_.require(!ring.empty(), "pops an empty ring");
  lending_ = false;
  network_.note_read(ring.front());
  ring.pop_front();
}

void Poller::clear_doorbell(Rank peer) {
  host_.enter();
  if (conditions_.defects.clears_doorbells_late) {
    doorbells_to_clear_.push_back(peer);
  } else {
    inbox_.doorbells.erase(peer);
  }
}

bool Poller::poll_completions() {
  host_.enter();
  host_.require(fetched_ == 0, "polls the completion queue before it has taken the last batch");
  ++counters_.completion_polls;
  fetched_ = std::min<std::size_t>(inbox_.completions.size(), config_.completion_batch);
  return fetched_ > 0;
}

const Completion* Poller::completion_front() {
  if (fetched_ == 0) return nullptr;
  const Post& post = inbox_.completions.front();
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

void Poller::completion_pop() {
  host_.require(fetched_ > 0, "pops a completion that it has not fetched");
  const Post& post = inbox_.completions.front();
  if (post.completes) ++inbox_.free_receive_entries;
  if (post.kind != Post::Kind::ring_write) network_.note_read(post);
  lending_ = false;
  inbox_.completions.pop_front();
  --fetched_;
}

std::vector<Rank> Poller::occupied_rings() const {
  std::vector<Rank> occupied;
  for (const auto& [peer, ring] : inbox_.rings) {
    if (!ring.empty()) occupied.push_back(peer);
  }
  return occupied;
}

}  // namespace pollab::scripted
