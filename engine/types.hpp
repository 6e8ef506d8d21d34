// The words that every layer shares.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace pollab {

using Rank = std::int32_t;
using Tag = std::int32_t;
/// Messages match only within one context, as within one MPI communicator.
using Context = std::uint32_t;

inline constexpr Rank any_source = -1;
inline constexpr Tag any_tag = -1;

/// Both a duration, and an instant counted from the start of the job.
using Picoseconds = std::chrono::duration<std::int64_t, std::pico>;
inline constexpr Picoseconds never = Picoseconds::max();

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// Where a message goes or comes from. Only receives and probes may use wildcards.
///
/// Aligned, it is passed in registers without a detour through the stack.
struct alignas(8) Envelope {
  Rank peer = 0;
  Tag tag = 0;
  Context context = 0;

  friend bool operator==(const Envelope&, const Envelope&) = default;
};

/// CPU work done above the fabric. The fabric charges for its own probes, posts and registrations.
enum class Work : std::uint8_t {
  request,      ///< Starting one send or receive.
  match,        ///< One search of the posted or the unexpected messages.
  packet,       ///< Reading one packet's header, and acting on it.
  bookkeeping,  ///< One update of a polling strategy's tables.
  copy,         ///< Copying, per byte.
  block,        ///< Packing or unpacking one block of a collective, apart from its bytes.
  reduce,       ///< Combining two buffers, per byte.
};

}  // namespace pollab
