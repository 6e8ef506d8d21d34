// Which queue pairs' state an adapter has at hand: the most recently used.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "pollab/engine/integer_hash.hpp"

namespace pollab::sim {

/// In an all-to-all every packet asks, and finds the host's caches cold. So there is no list to
/// follow: uses are numbered, and a pair is at hand if its last use is late enough.
class QueuePairCache {
 public:
  explicit QueuePairCache(std::size_t capacity) : room_(capacity) {}

  /// Says whether another pair had to make way for this one, which is then at hand.
  bool evicts_for(std::uint64_t pair) {
    if (next_use_ >= is_superseded_.size()) renumber();
    Use& last_use = last_uses_[pair / page_pairs][pair % page_pairs];
    const bool is_at_hand = last_use >= oldest_use_;
    const bool evicts = !is_at_hand && room_ == 0;
    if (is_at_hand) {
      is_superseded_[last_use] = true;
    } else if (evicts) {
      while (is_superseded_[oldest_use_]) ++oldest_use_;
      ++oldest_use_;
    } else {
      --room_;
    }
    last_use = next_use_++;
    return evicts;
  }

 private:
  /// Zero is none.
  using Use = std::uint32_t;
  /// Pairs with neighbouring numbers are likely to be used one after another.
  static constexpr std::size_t page_pairs = 8;

  /// Forgets the pairs that are not at hand, and numbers the rest from one. It leaves enough
  /// numbers to spare that this costs little for each use.
  [[gnu::noinline]] void renumber() {
    for (auto page = last_uses_.begin(); page != last_uses_.end();)
      page =
          std::ranges::max(page->second) < oldest_use_ ? last_uses_.erase(page) : std::next(page);
    std::vector<Use*> at_hand;
    for (auto page = last_uses_.begin(); page != last_uses_.end(); ++page) {
      for (Use& use : page.value()) {
        if (use < oldest_use_) use = 0;
        if (use != 0) at_hand.push_back(&use);
      }
    }
    std::ranges::sort(at_hand, {}, [](const Use* use) { return *use; });
    oldest_use_ = next_use_ = 1;
    for (Use* use : at_hand) *use = next_use_++;
    is_superseded_.assign(std::size_t{8} * next_use_, false);
  }

  std::size_t room_;
  Use oldest_use_ = 1;  ///< That still counts. It may have been superseded since.
  Use next_use_ = 1;
  std::vector<bool> is_superseded_;
  tsl::robin_map<std::uint64_t, std::array<Use, page_pairs>, IntegerHash> last_uses_;
};

}  // namespace pollab::sim
