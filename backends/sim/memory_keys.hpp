// Every rank's registered memory, against which each transfer is checked.
#pragma once

#include <vector>

#include "pollab/backends/sim/late_copies.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab::sim {

class MemoryKeys {
 public:
  MemoryKey add(Rank owner, ConstBytes memory, bool is_window = false);
  /// Returns the size of the memory.
  std::size_t remove(Rank owner, MemoryKey key);
  /// What a write or a read has to copy. Throws RunError if either key does not cover it.
  [[nodiscard]] Copy copy_for(Rank initiator, Rank target, const Transfer& transfer,
                              bool is_read) const;
  /// Carries out an atomic, with the same check.
  void update_word(Rank initiator, Rank target, const AtomicTransfer& transfer) const;
  [[nodiscard]] bool is_window(MemoryKey key) const;
  /// Whether the transfer is of user memory, and not of the engine's staging slots.
  [[nodiscard]] bool moves_user_memory(const Transfer& transfer) const;

 private:
  struct Registration {
    MemoryKey key = 0;  ///< Its place here, under a serial number that makes old keys stale.
    Rank owner = -1;
    bool is_window = false;
    AddressRange range;
  };

  [[nodiscard]] bool covers(Rank owner, MemoryKey key, std::uintptr_t address,
                            std::size_t bytes) const;

  std::vector<Registration> registrations_;
  std::vector<std::uint32_t> spare_places_;
};

}  // namespace pollab::sim
