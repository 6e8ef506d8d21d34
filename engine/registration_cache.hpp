// Keeps memory registered after use, since registering costs more than most transfers.
//
// It only keeps the books: the engine registers, and deregisters what `next_retired` hands back.
// Ranges are not rounded to pages, so that hits do not depend on where the allocator put a buffer.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "pollab/engine/fabric.hpp"

namespace pollab {

struct Registration {
  AddressRange range;
  MemoryKey key = 0;
  std::uint32_t users = 0;
  /// Whether `acquire` can find it. If not, it is retired when its last user is done.
  bool cached = false;
  std::list<Registration>::iterator place;
};

[[nodiscard]] inline AddressRange range_of(ConstBytes memory) {
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  return {begin, begin + memory.size()};
}

class RegistrationCache {
 public:
  RegistrationCache(std::size_t most_idle_entries, std::uint64_t most_idle_bytes)
      : most_idle_entries_(most_idle_entries), most_idle_bytes_(most_idle_bytes) {}

  /// A registration that covers the range, now with one more user, or null.
  Registration* acquire(AddressRange range);
  /// The range joined with the cached ones that overlap it. Registering this instead keeps
  /// overlapping buffers from evicting each other in turn.
  [[nodiscard]] AddressRange widened(AddressRange range) const;
  /// Records a new registration with one user. If `cached`, it replaces those that it overlaps.
  Registration& add(AddressRange range, MemoryKey key, bool cached);
  void release(Registration& registration);

  /// No later `acquire` finds a registration that overlaps the range.
  void forget(AddressRange range);
  /// Retires every registration that has no user, and says whether there was one.
  bool retire_idle();
  /// A key that is no longer needed, or zero.
  MemoryKey next_retired();

  template <class Visit>
  void visit_working_set(Visit visit) const {
    constexpr std::size_t few_entries = 8;
    // Each lies in a node of its container, behind that node's links.
    constexpr std::size_t link_bytes = 4 * sizeof(void*);
    if (by_begin_.empty()) return;
    visit(this, sizeof *this);
    if (by_begin_.size() > few_entries) return;
    for (const auto& entry : by_begin_) {
      visit(reinterpret_cast<const char*>(entry.second) - link_bytes / 2,
            link_bytes / 2 + sizeof(Registration));
      visit(reinterpret_cast<const char*>(&entry) - link_bytes, link_bytes + sizeof entry);
    }
  }

 private:
  using Index = std::map<std::uintptr_t, Registration*>;

  [[nodiscard]] Index::const_iterator first_ending_after(std::uintptr_t address) const;
  void uncache(Registration& registration);

  std::size_t most_idle_entries_;
  std::uint64_t most_idle_bytes_;
  std::uint64_t idle_bytes_ = 0;
  Index by_begin_;  ///< The cached ones, which never overlap.
  std::list<Registration> in_use_;
  std::list<Registration> idle_;  ///< Least recently used first.
  std::vector<MemoryKey> retired_;
};

}  // namespace pollab
