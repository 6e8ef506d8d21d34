// The verbs for shared receive queues.
#include <algorithm>
#include <bit>

#include "pollab/backends/device/libibverbs/events.hpp"
#include "pollab/backends/device/libibverbs/receive_queue.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

int ibverbs::post_shared_receives(ibv_srq* queue, ibv_recv_wr* first, ibv_recv_wr** refused) {
  const rank::Call call;
  if (const int error = injected_error("ibv_post_srq_recv")) {
    *refused = first;
    return outcome_of(error);
  }
  return SharedQueue::of(queue).receives.post(first, refused);
}

POLLAB_VERB ibv_srq* ibv_create_srq(ibv_pd* domain, ibv_srq_init_attr* wanted) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  ibv_srq_attr& size = wanted->attr;
  const AdapterLimits& limits = spec().habits.limits;
  if (limits.shared_queue_entries == 0) return no_object(EOPNOTSUPP);
  if (size.max_wr == 0 || size.max_wr > limits.shared_queue_entries || size.max_sge > limits.pieces)
    return no_object(EINVAL);
  size.max_wr = std::bit_ceil(size.max_wr + 1) - 1;
  size.max_sge = std::max(size.max_sge, 1U);

  ++Domain::of(domain).users;
  return new SharedQueue{
      {.context = domain->context, .srq_context = wanted->srq_context, .pd = domain},
      {.max_wr = size.max_wr, .max_sge = size.max_sge},
      {domain->handle, size.max_wr, size.max_sge}};
}

POLLAB_VERB int ibv_modify_srq(ibv_srq* queue, ibv_srq_attr* wanted, int fields) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  ibv_srq_attr& attributes = SharedQueue::of(queue).attributes;
  // The adapter cannot resize one.
  if ((fields & ~IBV_SRQ_LIMIT) != 0) return outcome_of(EINVAL);
  if (fields == 0) return 0;
  if (wanted->srq_limit > attributes.max_wr) return outcome_of(EINVAL);
  attributes.srq_limit = wanted->srq_limit;
  return 0;
}

POLLAB_VERB int ibv_query_srq(ibv_srq* queue, ibv_srq_attr* into) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  *into = SharedQueue::of(queue).attributes;
  return 0;
}

POLLAB_VERB int ibv_destroy_srq(ibv_srq* queue) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  if (SharedQueue::of(queue).users > 0) return outcome_of(EBUSY);
  Context::of(queue->context).events.forget(queue);
  --Domain::of(queue->pd).users;
  delete &SharedQueue::of(queue);
  return 0;
}
