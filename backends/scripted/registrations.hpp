// One rank's registered memory, against which every transfer's keys are checked.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "pollab/engine/fabric.hpp"

namespace pollab::scripted {

class Registrations {
 public:
  explicit Registrations(Rank rank) : rank_(rank) {}

  MemoryKey add(ConstBytes memory);
  void remove(MemoryKey key);
  /// Throws RunError unless the key is live and covers those bytes.
  void require(MemoryKey key, std::uintptr_t address, std::size_t bytes) const;

  /// Acts as if the memory had lost its pages, so that its keys go stale.
  void unmap(ConstBytes memory);
  std::optional<AddressRange> take_unmapped();

  [[nodiscard]] std::size_t count() const { return regions_.size(); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

 private:
  struct Region {
    AddressRange range;
    bool stale = false;
  };

  [[noreturn]] void reject(MemoryKey key, const char* why) const;

  Rank rank_;
  std::map<MemoryKey, Region> regions_;
  std::vector<AddressRange> unmapped_;
  MemoryKey last_key_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t most_bytes_ = 0;
};

}  // namespace pollab::scripted
