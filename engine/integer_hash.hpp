// A hash for tables whose size is a power of two.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace pollab {

/// Partners often differ by a power of two, so ranks themselves would collide.
struct IntegerHash {
  std::size_t operator()(std::integral auto key) const {
    return static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U >> 32;
  }
};

}  // namespace pollab
