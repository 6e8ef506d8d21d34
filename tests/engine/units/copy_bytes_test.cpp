#include "pollab/engine/copy_bytes.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

namespace pollab {
namespace {

TEST(CopyBytes, MatchesMemmoveAtEverySmallSizeAndOverlap) {
  constexpr std::size_t longest = 20;
  for (std::size_t size = 0; size <= longest; ++size) {
    for (std::size_t to = 0; to <= 2 * longest; ++to) {
      std::array<std::uint8_t, 3 * longest> memory{};
      std::iota(memory.begin(), memory.end(), 1);
      auto expected = memory;
      std::memmove(&expected[to], &expected[longest], size);

      const Bytes bytes = std::as_writable_bytes(std::span{memory});
      copy_bytes(&bytes[to], bytes.subspan(longest, size));
      ASSERT_EQ(memory, expected) << size << " bytes to offset " << to;
    }
  }
}

}  // namespace
}  // namespace pollab
