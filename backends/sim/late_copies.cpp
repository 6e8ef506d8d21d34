#include "pollab/backends/sim/late_copies.hpp"

#include <algorithm>
#include <cstring>

namespace pollab::sim {

void Copy::carry_out() const {
  if (!from.empty()) std::memmove(to, from.data(), from.size());
}

// More would not stay in the caches together, and would make the lists slow to search.
bool LateCopies::has_room() const {
  constexpr std::size_t most_pending = 16;
  return allowed_ && pending_.size() < most_pending;
}

void LateCopies::copy(const Copy& copy, LateCopies& source, LateCopies& target) {
  if (&source == &target || !source.has_room() || !target.has_room()) return copy.carry_out();
  source.pending_.push_back({copy, &source, &target});
  target.pending_.push_back({copy, &source, &target});
}

// What the rank has received comes last, since it is likely to read that first.
void LateCopies::carry_out_all() {
  for (const bool is_outgoing : {true, false}) {
    for (const Pending& one : pending_) {
      if ((one.source == this) != is_outgoing) continue;
      one.copy.carry_out();
      std::erase_if((is_outgoing ? one.target : one.source)->pending_, [this](const Pending& twin) {
        return twin.source == this || twin.target == this;
      });
    }
  }
  pending_.clear();
}

}  // namespace pollab::sim
