// The verbs for completion queues, completion channels and asynchronous events.
#include <algorithm>
#include <bit>
#include <memory>

#include "pollab/backends/device/libibverbs/completion_queue.hpp"
#include "pollab/backends/device/libibverbs/objects.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

/// Zero if it cannot be had. Like a real adapter, this one rounds up.
int entries_granted(int wanted) {
  const std::uint32_t most = spec().habits.limits.completion_entries;
  if (wanted < 1 || static_cast<std::uint32_t>(wanted) > most) return 0;
  return static_cast<int>(std::min(std::bit_ceil(static_cast<unsigned>(wanted) + 1) - 1, most));
}

}  // namespace

int ibverbs::poll_completions(ibv_cq* queue, int most, ibv_wc* into) {
  const rank::Call call;
  return CompletionQueue::of(queue).poll({into, static_cast<std::size_t>(std::max(most, 0))});
}

int ibverbs::request_notification(ibv_cq* queue, int only_solicited) {
  const rank::Call call;
  if (const int error = injected_error("ibv_req_notify_cq")) return outcome_of(error);
  rank::spend(pollab::sim::Activity::polling, spec().costs.poll);
  rank::catch_up();
  CompletionQueue::of(queue).arm(only_solicited != 0);
  return 0;
}

POLLAB_VERB ibv_cq* ibv_create_cq(ibv_context* context, int entries, void* user_context,
                                  ibv_comp_channel* channel, int vector) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  const int granted = entries_granted(entries);
  if (granted == 0 || vector < 0 || vector >= context->num_comp_vectors) return no_object(EINVAL);
  auto& table = Objects::of_process().completion_queues;
  auto* queue = new CompletionQueue{{.context = context,
                                     .channel = channel,
                                     .cq_context = user_context,
                                     .handle = table.next_index(),
                                     .cqe = granted}};
  table.add(*queue);
  return queue;
}

POLLAB_VERB int ibv_resize_cq(ibv_cq* queue, int entries) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  const int granted = entries_granted(entries);
  if (granted == 0 || static_cast<std::size_t>(granted) < CompletionQueue::of(queue).size())
    return outcome_of(EINVAL);
  queue->cqe = granted;
  return 0;
}

POLLAB_VERB int ibv_destroy_cq(ibv_cq* queue) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  if (CompletionQueue::of(queue).users > 0) return outcome_of(EBUSY);
  Objects::of_process().completion_queues.remove(queue->handle);
  delete &CompletionQueue::of(queue);
  return 0;
}

POLLAB_VERB ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  auto channel = std::make_unique<CompletionChannel>();
  if (channel->events.descriptor() < 0) return no_object(EMFILE);
  channel->context = context;
  channel->fd = channel->events.descriptor();
  return channel.release();
}

POLLAB_VERB int ibv_destroy_comp_channel(ibv_comp_channel* channel) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  if (channel->refcnt > 0) return outcome_of(EBUSY);
  delete static_cast<CompletionChannel*>(channel);
  return 0;
}

POLLAB_VERB int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** queue, void** user_context) {
  const rank::Call call;
  const auto event = static_cast<CompletionChannel*>(channel)->events.take(__func__);
  if (!event) return -1;
  *queue = event->element.cq;
  *user_context = event->element.cq->cq_context;
  return 0;
}

POLLAB_VERB void ibv_ack_cq_events(ibv_cq* queue, unsigned count) {
  queue->comp_events_completed += count;
}

POLLAB_VERB int ibv_get_async_event(ibv_context* context, ibv_async_event* into) {
  const rank::Call call;
  const auto event = Context::of(context).events.take(__func__);
  if (!event) return -1;
  *into = *event;
  return 0;
}

POLLAB_VERB void ibv_ack_async_event(ibv_async_event* /*event*/) {}
