#include "pollab/backends/verbs/adapter.hpp"

#include <algorithm>

#include "pollab/backends/verbs/async_events.hpp"
#include "pollab/backends/verbs/channel.hpp"

namespace pollab::verbs {
namespace {

/// Differs between the ranks of a node, and between nodes that are really one machine.
std::size_t turn_of(const launch::Bootstrap& bootstrap, const launch::Host& host) {
  const std::vector<Rank> neighbours = bootstrap.placement().neighbours(host.rank());
  const auto place = std::ranges::find(neighbours, host.rank()) - neighbours.begin();
  return host.node_of(host.rank()) * neighbours.size() + place;
}

}  // namespace

Adapter::Adapter(const FabricSetup& setup, launch::Host& host, shm::Transport& node)
    : host_(host),
      vitals_(setup.bootstrap.vitals()),
      engine_(setup.engine),
      config_(setup.config),
      registers_memory_(!node.has_neighbours() || node.single_copy()),
      peers_(host.size() - setup.bootstrap.placement().neighbours(host.rank()).size()),
      device_(config_, setup.bootstrap.locality().near_adapters, turn_of(setup.bootstrap, host)),
      doorbells_(device_.must_register(node.rings().doorbells(), written_by_peers)),
      rings_(device_, engine_, host.size()),
      user_memory_(device_, engine_),
      channel_(make_channel(device_)),
      send_completions_(
          device_.make_completion_queue(SendQueues::completion_entries(device_), channel_.get())),
      receive_queue_(device_, engine_, config_.receive_queue_limit, peers_, channel_.get(),
                     [this] { sender_.reap(); }),
      pair_factory_(device_, config_, send_completions_.get(), receive_queue_.for_pairs()),
      send_queues_(device_, engine_, config_, pair_factory_, send_completions_.get()),
      connector_(setup.bootstrap, device_, config_, pair_factory_,
                 {.locked_bytes = setup.needed_bytes + peers_ * receive_queue_.bytes_per_peer(),
                  .peers = peers_,
                  .ranks_on_node = host.size() - peers_}),
      sender_(host.rank(), host.size(), device_, engine_, send_queues_, connector_),
      async_events_(watch_async_events(device_, config_, setup.bootstrap, peers_ > 0, [this] {
        host_.count_receiver_not_ready();
        receive_queue_.note_ran_dry();
      })) {
  for (const std::string& shortfall : pair_factory_.shortfalls()) setup.bootstrap.note(shortfall);
  host.events().watch(channel_->fd, [this] { acknowledge_events(channel_.get()); });
  if (engine_.fast_path == FastPath::always) open_all_rings(node);
  connector_.start_answering([this](Rank peer, Greeting& answer) { welcome(peer, answer); });
}

void Adapter::open_all_rings(const shm::Transport& node) {
  std::vector<Rank> peers;
  for (Rank peer = 0; peer < host_.size(); ++peer) {
    if (!node.reaches(peer)) peers.push_back(peer);
  }
  rings_.open(peers);
}

void Adapter::welcome(Rank peer, Greeting& answer) const {
  answer.doorbell = {reinterpret_cast<std::uintptr_t>(doorbells_->addr) + peer,
                     key_of(*doorbells_)};
  if (engine_.fast_path == FastPath::always) answer.ring = rings_.address(peer);
}

PostResult Adapter::post_send(Rank peer, const Packet& packet, bool solicited) {
  host_.charge(Work::copy, packet.payload.size());
  vitals_.note(launch::TimeUse::posting);
  return after_post(sender_.post_send(peer, packet, solicited));
}

PostResult Adapter::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                    bool solicited) {
  host_.charge(Work::copy, packet.payload.size());
  pay_for_checksum(packet);
  vitals_.note(launch::TimeUse::posting);
  return after_post(sender_.post_ring_write(peer, packet, announce, solicited));
}

PostResult Adapter::post_write(Rank peer, const Transfer& transfer) {
  vitals_.note(launch::TimeUse::posting);
  return after_post(sender_.post_transfer(peer, IBV_WR_RDMA_WRITE, transfer));
}

PostResult Adapter::post_read(Rank peer, const Transfer& transfer) {
  vitals_.note(launch::TimeUse::posting);
  return after_post(sender_.post_transfer(peer, IBV_WR_RDMA_READ, transfer));
}

PostResult Adapter::post_atomic(Rank peer, const AtomicTransfer& transfer) {
  vitals_.note(launch::TimeUse::posting);
  return after_post(sender_.post_atomic(peer, transfer));
}

// The progress thread may have gone to sleep when no send completion was worth waking for.
PostResult Adapter::after_post(PostResult result) {
  if (engine_.progress_thread == ProgressThread::interrupt && sender_.owes_notice()) {
    request_event(send_completions_.get(), Wake::on_any);
    if (sender_.poll()) host_.raise_event();
  }
  return result;
}

std::optional<RemoteAddress> Adapter::open_ring(Rank peer) {
  vitals_.note(launch::TimeUse::posting);
  try {
    if (!rings_.reuse_for(peer)) rings_.open({&peer, 1});
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  return rings_.address(peer);
}

MemoryKey Adapter::register_memory(ConstBytes memory) {
  vitals_.note(launch::TimeUse::posting);
  return registers_memory_ ? user_memory_.add(memory) : 0;
}

MemoryKey Adapter::register_window(Bytes memory) {
  vitals_.note(launch::TimeUse::posting);
  return registers_memory_ ? user_memory_.add_window(memory) : 0;
}

void Adapter::arm() {
  request_event(receive_queue_.completions(), Wake::on_solicited);
  request_event(send_completions_.get(), sender_.owes_notice() ? Wake::on_any : Wake::on_solicited);
  sender_.check_at_next_poll();
}

Footprint Adapter::footprint() {
  // What a queue pair itself pins is the provider's affair, and verbs has no call that tells.
  const Footprint parts{.queue_pairs = connector_.queue_pairs(),
                        .ring_bytes = rings_.pinned_bytes(),
                        .buffer_bytes = receive_queue_.pinned_bytes() + send_queues_.pinned_bytes(),
                        .registration_bytes = user_memory_.most_bytes()};
  return parts.totalled();
}

}  // namespace pollab::verbs
