#include "pollab/backends/device/libibverbs/completion_queue.hpp"

#include "pollab/backends/device/libibverbs/send_queue.hpp"

namespace pollab::device::ibverbs {
namespace {

std::string describe_completion(const Completion& completion) {
  const ibv_wc& seen = completion.seen;
  if (seen.status != IBV_WC_SUCCESS)
    return std::string{"a completion with \""} + ibv_wc_status_str(seen.status) + '"';
  if (completion.from == any_source) return "the completion of one of its own requests";
  return (seen.opcode == IBV_WC_RECV ? "a send of " : "an RDMA write with immediate of ") +
         std::to_string(seen.byte_len) + " bytes from rank " + std::to_string(completion.from);
}

}  // namespace

std::string time_text(Picoseconds time) {
  const std::int64_t nanoseconds = time.count() / 1000;
  return std::to_string(nanoseconds / 1000) + '.' +
         std::to_string(1000 + nanoseconds % 1000).substr(1) + " us";
}

CompletionQueue::CompletionQueue(const ibv_cq& fields) : ibv_cq(fields) {
  if (channel != nullptr) ++channel->refcnt;
}

CompletionQueue::~CompletionQueue() {
  ibv_cq* self = this;
  Context::of(context).events.forget(self);
  if (channel == nullptr) return;
  channel_events().forget(self);
  --channel->refcnt;
}

void CompletionQueue::add(const Completion& completion) {
  if (has_overrun_) return;
  if (completions_.size() == static_cast<std::size_t>(cqe)) {
    has_overrun_ = true;
    return Context::of(context).events.raise({{.cq = this}, IBV_EVENT_CQ_ERR}, completion.time);
  }
  completions_.push(completion);
  notify_of(completion, completion.time);
}

void CompletionQueue::notify_of(const Completion& completion, Picoseconds time) {
  const bool is_urgent = completion.is_solicited || completion.seen.status != IBV_WC_SUCCESS;
  if (armed_ == Armed::for_all || (armed_ == Armed::for_solicited && is_urgent)) {
    armed_ = Armed::no;
    channel_events().raise({{.cq = this}}, time);
  }
}

int CompletionQueue::poll(std::span<ibv_wc> into) {
  const VerbsCosts& costs = spec().costs;
  rank::spend(sim::Activity::polling, costs.poll);
  rank::catch_up();
  if (completions_.empty()) rank::note_empty_poll(reinterpret_cast<std::uintptr_t>(this));
  if (completions_.empty()) return has_overrun_ ? failure(EOVERFLOW) : 0;
  if (const int error = injected_error("ibv_poll_cq")) return failure(error);

  const std::size_t count = std::min(into.size(), completions_.size());
  for (ibv_wc& seen : into.first(count)) {
    const Completion completion = completions_.pop();
    seen = completion.seen;
    if (completion.send_queue != nullptr) completion.send_queue->free_through(completion.serial);
  }
  rank::note_progress();
  rank::spend(sim::Activity::polling, static_cast<std::int64_t>(count) * costs.completion);
  return static_cast<int>(count);
}

void CompletionQueue::arm(bool only_solicited) {
  if (channel == nullptr) return;
  armed_ = std::max(armed_, only_solicited ? Armed::for_solicited : Armed::for_all);
  const EventOnArming habit = spec().habits.event_on_arming;
  if (habit == EventOnArming::absent ||
      (habit == EventOnArming::raised_under_mpi && !rank::runs_mpi()))
    return;
  for (const Completion& completion : completions_) notify_of(completion, rank::now());
}

void CompletionQueue::forget(std::uint32_t pair_number) {
  completions_.remove_if([=](const Completion& one) { return one.seen.qp_num == pair_number; });
}

std::string CompletionQueue::describe() const {
  constexpr std::size_t most_lines = 4;
  const std::string place = " in completion queue " + std::to_string(handle);
  std::string lines;
  std::size_t shown = 0;
  for (const Completion& completion : completions_) {
    if (shown++ == most_lines)
      return lines + std::to_string(size() - most_lines) + " more" + place + '\n';
    lines +=
        describe_completion(completion) + ", since " + time_text(completion.time) + place + '\n';
  }
  return lines;
}

}  // namespace pollab::device::ibverbs
