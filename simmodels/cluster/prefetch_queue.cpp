#include "pollab/simmodels/cluster/prefetch_queue.hpp"

namespace pollab::sim {

void PrefetchQueue::add(const void* base, Lines lines, std::uint64_t due) {
  if (lines.empty()) return;
  const Order order{reinterpret_cast<std::uintptr_t>(base), lines.data(),
                    lines.data() + lines.size(), due};
  while (end_ - first_ == waiting_.size()) take_step();
  (current_.next == nullptr ? current_ : waiting_[end_++ % waiting_.size()]) = order;
}

void PrefetchQueue::take_step() {
#pragma GCC unroll 16
  for (const std::int64_t line : Lines{current_.next, LineList::step_lines}) {
    prefetch_line_for_later(reinterpret_cast<const void*>(
        current_.base + static_cast<std::uintptr_t>(line) * LineList::unit_bytes));
  }
  current_.next += LineList::step_lines;
  if (current_.next == current_.end) [[unlikely]]
    current_ = first_ == end_ ? Order{} : waiting_[first_++ % waiting_.size()];
}

}  // namespace pollab::sim
