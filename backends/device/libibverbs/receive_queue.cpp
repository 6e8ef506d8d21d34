#include "pollab/backends/device/libibverbs/receive_queue.hpp"

#include <algorithm>

#include "pollab/backends/device/libibverbs/events.hpp"
#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"

namespace pollab::device::ibverbs {

ReceiveQueue::ReceiveQueue(std::uint32_t domain, std::uint32_t capacity, std::uint32_t most_pieces)
    : number_(Objects::of_process().receive_queues.add(*this)),
      domain_(domain),
      capacity_(capacity),
      most_pieces_(most_pieces) {}

ReceiveQueue::~ReceiveQueue() {
  Objects::of_process().receive_queues.remove(number_);
}

int ReceiveQueue::objection_to(const ibv_recv_wr& request) const {
  if (receives_.size() == capacity_) return ENOMEM;
  return static_cast<std::uint32_t>(request.num_sge) > most_pieces_ ? EINVAL : 0;
}

int ReceiveQueue::post(ibv_recv_wr* first, ibv_recv_wr** refused) {
  for (ibv_recv_wr* request = first; request != nullptr; request = request->next) {
    rank::spend(sim::Activity::posting, spec().costs.post_receive);
    if (const int error = objection_to(*request)) {
      *refused = request;
      return outcome_of(error);
    }
    Receive receive{.id = request->wr_id};
    if (request->num_sge == 1) {
      receive.only = *request->sg_list;
    } else {
      receive.several.assign(request->sg_list, request->sg_list + request->num_sge);
    }
    add(std::move(receive), rank::now());
    rank::note_progress();
  }
  return 0;
}

void ReceiveQueue::renew_oldest(Picoseconds time) {
  add(receives_.pop(), time);
}

void ReceiveQueue::add(Receive receive, Picoseconds time) {
  const Pieces pieces = receive.pieces();
  const auto capacity_bytes = std::min<std::uint64_t>(total_bytes(pieces), UINT32_MAX);
  tell_adapter(time, Receives{.queue = number_,
                              .count = 1,
                              .capacity_bytes = static_cast<std::uint32_t>(capacity_bytes),
                              .has_valid_keys = Memory::of_process().permits(
                                  pieces, domain_, IBV_ACCESS_LOCAL_WRITE)});
  receives_.push(std::move(receive));
}

void SharedQueue::check_limit(Picoseconds time) {
  if (receives.size() >= attributes.srq_limit) return;
  attributes.srq_limit = 0;
  Context::of(context).events.raise({{.srq = this}, IBV_EVENT_SRQ_LIMIT_REACHED}, time);
}

}  // namespace pollab::device::ibverbs
