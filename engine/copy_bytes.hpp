// Copying a payload, without a call if it is only a word or two.
#pragma once

#include <cstdint>
#include <cstring>

#include "pollab/engine/types.hpp"

namespace pollab {

/// The two may overlap.
inline void copy_bytes(std::byte* to, ConstBytes from) {
  using Word = std::uint64_t;
  if (from.size() >= sizeof(Word) && from.size() <= 2 * sizeof(Word)) [[likely]] {
    const std::size_t tail_offset = from.size() - sizeof(Word);
    Word head = 0;
    Word tail = 0;
    std::memcpy(&head, from.data(), sizeof head);
    std::memcpy(&tail, from.data() + tail_offset, sizeof tail);
    std::memcpy(to, &head, sizeof head);
    std::memcpy(to + tail_offset, &tail, sizeof tail);
  } else if (!from.empty()) {
    std::memmove(to, from.data(), from.size());
  }
}

}  // namespace pollab
