#include "pollab/experiments/workloads/payload.hpp"

#include <bit>
#include <cstring>

#include "pollab/engine/hollow.hpp"

namespace pollab::workloads {
namespace {

// A short word is the low bytes of a whole one.
static_assert(std::endian::native == std::endian::little);
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t load(const std::byte* from, std::size_t bytes = word_bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, from, bytes);
  return word;
}

void store(std::byte* to, std::uint64_t word, std::size_t bytes = word_bytes) {
  std::memcpy(to, &word, bytes);
}

}  // namespace

void Payload::fill(Bytes buffer) const {
  if (is_hollow(buffer.data())) return;
  std::byte* at = buffer.data();
  std::uint64_t word = first;
  const std::uint64_t stride = step;  // A copy, since the stores could alias the member.
  for (std::size_t left = buffer.size() / word_bytes; left > 0; --left, at += word_bytes) {
    store(at, word);
    word += stride;
  }
  if (const std::size_t tail = buffer.size() % word_bytes) store(at, word, tail);
}

bool Payload::matches(ConstBytes buffer) const {
  if (is_hollow(buffer.data())) return true;
  const std::byte* at = buffer.data();
  std::uint64_t word = first;
  std::uint64_t difference = 0;
  for (std::size_t left = buffer.size() / word_bytes; left > 0; --left, at += word_bytes) {
    difference |= load(at) ^ word;
    word += step;
  }
  const std::size_t tail = buffer.size() % word_bytes;
  return difference == 0 && (tail == 0 || std::memcmp(at, &word, tail) == 0);
}

void add_words(ConstBytes left, Bytes right) {
  const std::byte* from = left.data();
  std::byte* to = right.data();
  for (std::size_t words = right.size() / word_bytes; words > 0; --words) {
    store(to, load(from) + load(to));
    from += word_bytes;
    to += word_bytes;
  }
  if (const std::size_t tail = right.size() % word_bytes)
    store(to, load(from, tail) + load(to, tail), tail);
}

}  // namespace pollab::workloads
