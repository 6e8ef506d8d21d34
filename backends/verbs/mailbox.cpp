#include "pollab/backends/verbs/mailbox.hpp"

#include <fmt/format.h>

#include <cstring>
#include <thread>

#include "pollab/backends/verbs/channel.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::uint32_t receive_slots = 512;
// A received datagram always follows room for a routing header, used or not.
constexpr std::size_t datagram_slot_bytes = sizeof(ibv_grh) + sizeof(Greeting);

}  // namespace

Mailbox::Mailbox(const Device& device, const VerbsConfig& config, std::uint32_t key)
    : device_(device),
      config_(config),
      outgoing_(device, sizeof(Greeting), written_locally),
      channel_(make_channel(device)),
      sends_(device.make_completion_queue(2, nullptr)),
      receives_(device.make_completion_queue(receive_slots, channel_.get())),
      pair_(make_datagram_pair(device, sends_.get(), receives_.get(), receive_slots, key)) {
  incoming_.emplace(nullptr, pair_.get(), receive_slots / 4)
      .add({device, receive_slots * datagram_slot_bytes, written_locally}, datagram_slot_bytes);
  request_event(receives_.get(), Wake::on_any);
}

void Mailbox::send(const PortAddress& address, const Greeting& greeting) {
  // It is not kept, since a node's ranks share a limited number.
  const Owned<ibv_ah> path = make_path(address, device_, config_);
  std::memcpy(outgoing_.data(), &greeting, sizeof greeting);
  ibv_sge piece = outgoing_.piece(0, sizeof greeting);
  ibv_send_wr request{.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND};
  request.wr.ud = {
      .ah = path.get(), .remote_qpn = address.datagram_queue_pair, .remote_qkey = address.nonce};
  ibv_send_wr* refused = nullptr;
  check(ibv_post_send(pair_.get(), &request, &refused), "ibv_post_send");
  await_departure();
}

// A datagram completes as it leaves the port, whatever the peer does. It may never leave a port
// that is down or blocked.
void Mailbox::await_departure() const {
  constexpr int quick_looks = 1000;
  constexpr int slow_looks = 3000;
  constexpr std::chrono::milliseconds pause{10};
  for (int looks = 0; looks < quick_looks + slow_looks; ++looks) {
    if (poll_one(sends_.get())) return;
    looks < quick_looks ? std::this_thread::yield() : std::this_thread::sleep_for(pause);
  }
  throw RunError{fmt::format("a connection request did not leave {} within {} s{}",
                             describe(device_.choice()), (slow_looks * pause).count() / 1000,
                             device_.trouble())};
}

std::optional<ibv_wc> Mailbox::poll_one(ibv_cq* queue) const {
  ibv_wc entry{};
  const int count = ibv_poll_cq(queue, 1, &entry);
  if (count < 0) throw_failure(EIO, "ibv_poll_cq");
  if (count == 0) return std::nullopt;
  if (entry.status != IBV_WC_SUCCESS) {
    throw RunError{fmt::format("a connection request failed: {}{}", ibv_wc_status_str(entry.status),
                               device_.trouble())};
  }
  return entry;
}

std::vector<Greeting> Mailbox::take_all() {
  acknowledge_events(channel_.get());
  request_event(receives_.get(), Wake::on_any);
  std::vector<Greeting> greetings;
  while (const std::optional<ibv_wc> entry = poll_one(receives_.get())) {
    ReceiveBuffers::Buffer& buffer = ReceiveBuffers::buffer_of(*entry);
    if (entry->byte_len == datagram_slot_bytes) {
      const auto* slot = reinterpret_cast<const std::byte*>(buffer.memory.addr);
      std::memcpy(&greetings.emplace_back(), slot + sizeof(ibv_grh), sizeof(Greeting));
    }
    incoming_->give_back(buffer);
  }
  return greetings;
}

}  // namespace pollab::verbs
