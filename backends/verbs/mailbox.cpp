#include "pollab/backends/verbs/mailbox.hpp"

#include <fmt/format.h>

#include <cstring>
#include <thread>

#include "pollab/backends/verbs/channel.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::uint32_t receive_slots = 256;
// A received datagram always follows room for a routing header, used or not.
constexpr std::size_t datagram_slot_bytes = sizeof(ibv_grh) + sizeof(Greeting);
constexpr std::size_t send_slot_offset = receive_slots * datagram_slot_bytes;

std::optional<ibv_wc> poll_one(ibv_cq* queue) {
  ibv_wc entry{};
  const int count = ibv_poll_cq(queue, 1, &entry);
  if (count < 0) throw_failure(EIO, "ibv_poll_cq");
  if (count == 0) return std::nullopt;
  if (entry.status != IBV_WC_SUCCESS)
    throw RunError{fmt::format("a connection request failed: {}", ibv_wc_status_str(entry.status))};
  return entry;
}

}  // namespace

Mailbox::Mailbox(const Device& device, const VerbsConfig& config, std::uint32_t key)
    : device_(device),
      config_(config),
      slots_(device, send_slot_offset + sizeof(Greeting), written_locally),
      channel_(make_channel(device)),
      sends_(device.make_completion_queue(2, nullptr)),
      receives_(device.make_completion_queue(receive_slots, channel_.get())),
      pair_(make_datagram_pair(device, sends_.get(), receives_.get(), receive_slots, key)) {
  for (std::uint32_t slot = 0; slot < receive_slots; ++slot) post_receive(slot);
  request_event(receives_.get(), Wake::on_any);
}

void Mailbox::send(Rank peer, const PortAddress& address, const Greeting& greeting) {
  Owned<ibv_ah>& path = paths_[peer];
  if (!path) {
    ibv_ah_attr attributes = path_to(address, device_, config_);
    path = own(ibv_create_ah(device_.domain(), &attributes), "ibv_create_ah");
  }
  std::memcpy(slots_.data() + send_slot_offset, &greeting, sizeof greeting);
  ibv_sge piece = slots_.piece(send_slot_offset, sizeof greeting);
  ibv_send_wr request{.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND};
  request.wr.ud = {
      .ah = path.get(), .remote_qpn = address.datagram_queue_pair, .remote_qkey = address.nonce};
  ibv_send_wr* refused = nullptr;
  check(ibv_post_send(pair_.get(), &request, &refused), "ibv_post_send");
  // A datagram completes as it leaves the port, whatever the peer does.
  while (!poll_one(sends_.get())) std::this_thread::yield();
}

std::vector<Greeting> Mailbox::take_all() {
  acknowledge_events(channel_.get());
  request_event(receives_.get(), Wake::on_any);
  std::vector<Greeting> greetings;
  while (const std::optional<ibv_wc> entry = poll_one(receives_.get())) {
    if (entry->byte_len == datagram_slot_bytes) {
      const std::byte* slot = slots_.data() + entry->wr_id * datagram_slot_bytes;
      std::memcpy(&greetings.emplace_back(), slot + sizeof(ibv_grh), sizeof(Greeting));
    }
    post_receive(entry->wr_id);
  }
  return greetings;
}

void Mailbox::post_receive(std::uint64_t slot) {
  ibv_sge piece = slots_.piece(slot * datagram_slot_bytes, datagram_slot_bytes);
  ibv_recv_wr request{.wr_id = slot, .sg_list = &piece, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  check(ibv_post_recv(pair_.get(), &request, &refused), "ibv_post_recv");
}

}  // namespace pollab::verbs
