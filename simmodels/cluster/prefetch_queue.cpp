#include "pollab/simmodels/cluster/prefetch_queue.hpp"

namespace pollab::sim {

void PrefetchQueue::add(const void* base, Lines lines, std::uint64_t due) {
  if (lines.empty()) return;
  while (end_ - first_ == orders_.size()) take_step();
  orders_[end_++ % orders_.size()] = {reinterpret_cast<std::uintptr_t>(base), lines, due};
}

void PrefetchQueue::take_step() {
  Order& order = orders_[first_ % orders_.size()];
#pragma GCC unroll 8
  for (const std::int64_t line : order.left.first<LineList::step_lines>()) {
    prefetch_line(reinterpret_cast<const void*>(order.base + static_cast<std::uintptr_t>(line) *
                                                                 host_line_bytes));
  }
  order.left = order.left.subspan(LineList::step_lines);
  first_ += order.left.empty() ? 1 : 0;
}

}  // namespace pollab::sim
