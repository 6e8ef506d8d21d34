#include "pollab/backends/verbs/fabric.hpp"

#include <algorithm>

#include "pollab/backends/verbs/async_events.hpp"
#include "pollab/backends/verbs/channel.hpp"

namespace pollab::verbs {

using launch::TimeUse;

VerbsFabric::VerbsFabric(launch::Bootstrap& bootstrap, const EngineConfig& engine,
                         VerbsConfig config, std::uint64_t needed_bytes)
    : Host(bootstrap),
      engine_(engine),
      config_(std::move(config)),
      has_neighbours_(bootstrap.placement().neighbours(rank()).size() > 1),
      device_(config_),
      node_(bootstrap, engine, *this),
      doorbells_(device_.must_register(node_.doorbells().first(size()), written_by_peers)),
      rings_(device_, engine, size()),
      user_memory_(device_),
      channel_(make_channel(device_)),
      send_completions_(
          device_.make_completion_queue(SendQueues::completion_entries(device_), channel_.get())),
      receive_queue_(device_, engine, channel_.get()),
      pair_factory_(device_, config_, send_completions_.get(), receive_queue_.completions(),
                    receive_queue_.queue()),
      send_queues_(device_, engine, config_, pair_factory_, send_completions_.get()),
      connector_(bootstrap, device_, config_, pair_factory_, needed_bytes),
      sender_(rank(), size(), device_, engine, send_queues_, connector_),
      async_events_(watch_async_events(device_, bootstrap, [this] {
        count_receiver_not_ready();
        receive_queue_.note_ran_dry();
      })) {
  if (engine.fast_path == FastPath::always) open_all_rings();
  connector_.start_answering([this](Rank peer, Greeting& answer) { welcome(peer, answer); });
}

void VerbsFabric::open_all_rings() {
  std::vector<Rank> peers;
  for (Rank peer = 0; peer < size(); ++peer) {
    if (!node_.reaches(peer)) peers.push_back(peer);
  }
  rings_.open(peers);
}

void VerbsFabric::welcome(Rank peer, Greeting& answer) const {
  answer.doorbell = {reinterpret_cast<std::uintptr_t>(doorbells_->addr) + peer,
                     key_of(*doorbells_)};
  if (engine_.fast_path == FastPath::always) answer.ring = rings_.address(peer);
}

PostResult VerbsFabric::post_send(Rank peer, const Packet& packet, bool solicited) {
  note(TimeUse::posting);
  if (node_.reaches(peer)) return node_.post_send(peer, packet, solicited);
  return after_post(sender_.post_send(peer, packet, solicited));
}

PostResult VerbsFabric::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                        bool solicited) {
  note(TimeUse::posting);
  if (node_.reaches(peer)) return node_.post_ring_write(peer, packet, announce, solicited);
  return after_post(sender_.post_ring_write(peer, packet, announce, solicited));
}

PostResult VerbsFabric::post_write(Rank peer, const Transfer& transfer) {
  note(TimeUse::posting);
  if (node_.reaches(peer)) return node_.post_write(peer, transfer);
  return after_post(sender_.post_transfer(peer, IBV_WR_RDMA_WRITE, transfer));
}

PostResult VerbsFabric::post_read(Rank peer, const Transfer& transfer) {
  note(TimeUse::posting);
  if (node_.reaches(peer)) return node_.post_read(peer, transfer);
  return after_post(sender_.post_transfer(peer, IBV_WR_RDMA_READ, transfer));
}

// The progress thread may have gone to sleep when no send completion was worth waking for.
PostResult VerbsFabric::after_post(PostResult result) {
  if (engine_.progress_thread == ProgressThread::interrupt && sender_.owes_notice()) {
    request_event(send_completions_.get(), Wake::on_any);
    if (sender_.poll()) raise_event();
  }
  return result;
}

void VerbsFabric::attach_ring(Rank peer, RemoteAddress ring) {
  if (node_.reaches(peer)) return node_.attach_ring(peer, ring);
  sender_.attach_ring(peer, ring);
}

void VerbsFabric::detach_ring(Rank peer) {
  if (node_.reaches(peer)) return node_.detach_ring(peer);
  sender_.detach_ring(peer);
}

std::optional<RemoteAddress> VerbsFabric::open_ring(Rank peer) {
  if (node_.reaches(peer)) return node_.open_ring(peer);
  note(TimeUse::posting);
  try {
    if (!rings_.reuse_for(peer)) rings_.open({&peer, 1});
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  return rings_.address(peer);
}

void VerbsFabric::close_ring(Rank peer) {
  if (node_.reaches(peer)) return node_.close_ring(peer);
  rings_.close(peer);
}

struct VerbsFabric::Prober {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    if (segment.source == Source::doorbells) return fabric.node_.scan(segment, first, count);
    return fabric.scan_rings(segment, first, count);
  }
  bool poll_completions() { return fabric.fetch_completions(); }

  VerbsFabric& fabric;
};

PollResult VerbsFabric::poll(Schedule& schedule, const PollLimit& limit) {
  Prober prober{*this};
  return poll_with(schedule, limit, prober);
}

std::size_t VerbsFabric::scan_rings(const Segment& segment, std::size_t first, std::size_t count) {
  const PeerSet& members = *segment.members;
  for (std::size_t empty = 0; empty < count; ++empty) {
    const Rank peer = members[first + empty];
    // Idle rings come last, and all lie in the node's memory.
    if (peer >= size()) return empty + node_.scan(segment, first + empty, count - empty);
    if (ring_has_packet(peer)) return empty;
  }
  return count;
}

Packet VerbsFabric::ring_front(Rank peer) {
  return rings_.is_open(peer) ? rings_.front() : node_.ring_front(peer);
}

void VerbsFabric::ring_pop(Rank peer) {
  if (rings_.is_open(peer)) return rings_.pop(peer);
  node_.ring_pop(peer);
}

// It starts after the queue that was served last, so that none of the three starves.
bool VerbsFabric::fetch_completions() {
  constexpr int queues = 3;
  for (int step = 1; step <= queues; ++step) {
    const auto queue = static_cast<Queue>((static_cast<int>(fetched_from_) + step) % queues);
    if (fetch_from(queue)) {
      fetched_from_ = queue;
      return true;
    }
  }
  return false;
}

bool VerbsFabric::fetch_from(Queue queue) {
  if (queue == Queue::receives) return receive_queue_.poll();
  if (queue == Queue::sends) return sender_.poll();
  return has_neighbours_ && node_.poll_completions();
}

const Completion* VerbsFabric::completion_front() {
  if (fetched_from_ == Queue::receives) return receive_queue_.front();
  return fetched_from_ == Queue::sends ? sender_.front() : node_.completion_front();
}

void VerbsFabric::completion_pop() {
  if (fetched_from_ == Queue::receives) return receive_queue_.pop();
  if (fetched_from_ == Queue::sends) return sender_.pop();
  node_.completion_pop();
}

MemoryKey VerbsFabric::register_memory(ConstBytes memory) {
  note(TimeUse::posting);
  // The buffer may be meant for a neighbour, which could not reach it. Without a key it is copied.
  if (has_neighbours_ && !node_.single_copy()) return 0;
  return user_memory_.add(memory);
}

EventTicket VerbsFabric::arm() {
  const EventTicket ticket = node_.arm();
  request_event(receive_queue_.completions(), Wake::on_solicited);
  request_event(send_completions_.get(), sender_.owes_notice() ? Wake::on_any : Wake::on_solicited);
  sender_.check_at_next_poll();
  return ticket;
}

void VerbsFabric::wait_event(EventTicket ticket, Picoseconds deadline) {
  node_.wait_event(ticket, deadline, channel_->fd, [this] { acknowledge_events(channel_.get()); });
}

Footprint VerbsFabric::footprint() {
  // A rank that is alone on its node uses only the idle rings there.
  const std::uint64_t node_bytes =
      node_.buffer_bytes() - (has_neighbours_ ? 0 : shm::Inbox::bytes(engine_));
  return {.pinned_bytes = node_bytes + rings_.pinned_bytes() + receive_queue_.pinned_bytes() +
                          send_queues_.pinned_bytes() + user_memory_.most_bytes(),
          .queue_pairs = connector_.queue_pairs()};
}

std::vector<Rank> VerbsFabric::occupied_rings() {
  std::vector<Rank> peers = node_.occupied_rings();
  std::ranges::copy(rings_.occupied(), std::back_inserter(peers));
  std::ranges::sort(peers);
  return peers;
}

}  // namespace pollab::verbs
