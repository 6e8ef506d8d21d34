// The contents of messages: a receiver can tell every byte from who sent it, and when.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::workloads {

/// A well-spread function of both numbers (SplitMix64's finalizer), the same on every platform.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t index) {
  std::uint64_t word = (key + 1) * 0x9e3779b97f4a7c15U + index * 0xd1342543de82ef95U;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
  word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
  return word ^ (word >> 31);
}

/// An arithmetic series of 64-bit words, cut to length. The sum of two is another, so the result
/// of an allreduce can be checked without its operands.
struct Payload {
  std::uint64_t first = 0;
  std::uint64_t step = 0x0123'4567'89ab'cdefU;

  /// What `source` sends as its message number `index`.
  [[nodiscard]] static Payload of(Rank source, std::uint64_t index) {
    return {.first = mix(static_cast<std::uint64_t>(source), index)};
  }

  /// A hollow buffer holds nothing, and matches any.
  void fill(Bytes buffer) const;
  [[nodiscard]] bool matches(ConstBytes buffer) const;
};

/// Adds `left` to `right`, in 64-bit words of which the last may be short.
void add_words(ConstBytes left, Bytes right);

}  // namespace pollab::workloads
