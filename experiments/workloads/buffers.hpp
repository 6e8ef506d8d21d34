// Where a rank's workload gets its buffers.
#pragma once

#include <vector>

#include "pollab/engine/hollow.hpp"

namespace pollab::workloads {

/// Only the simulator can leave them out. No time depends on it there.
enum class Payloads : std::uint8_t { checked, left_out };

class Buffers {
 public:
  explicit Buffers(Payloads payloads) : payloads_(payloads) {}

  /// It lasts as long as this does, and overlaps no other.
  Bytes make(std::size_t bytes) {
    if (payloads_ == Payloads::checked) return memory_.emplace_back(bytes);
    const Bytes buffer = hollow_bytes(next_offset_, bytes);
    // With a gap and aligned, as blocks of the heap are.
    constexpr std::size_t alignment = alignof(std::max_align_t);
    next_offset_ += (bytes / alignment + 1) * alignment;
    return buffer;
  }

 private:
  Payloads payloads_;
  std::vector<std::vector<std::byte>> memory_;
  std::uint64_t next_offset_ = 0;
};

}  // namespace pollab::workloads
