// The memory of a window: this rank's own, which it serves, and where to find the other members'.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "pollab/engine/one_sided.hpp"
#include "pollab/mpi/window/change.hpp"
#include "pollab/mpi/window/segment.hpp"

namespace pollab::mpi {

/// Keeps every sum of sizes and offsets far from overflowing.
inline constexpr MPI_Aint largest_window = MPI_Aint{1} << 60;

/// What one rank asks for when it makes a window.
struct WindowOrder {
  int flavor = MPI_WIN_FLAVOR_CREATE;
  void* base = nullptr;
  MPI_Aint size = 0;
  int unit = 1;
  bool adapter_atomics = false;
  /// Each member's part of a shared window begins on a page of its own.
  bool page_aligned = false;
};

class WindowMemory final : private WindowServer {
 public:
  /// The target of an access.
  struct Place {
    Data data;
    MemoryKey key = 0;
    /// Set if `data` is mapped here. Otherwise its address is one of the target's.
    Guard* guard = nullptr;
    bool adapter_atomics = false;
  };

  /// Collective.
  WindowMemory(Process& process, Communicator& comm, const WindowOrder& order);
  WindowMemory(const WindowMemory&) = delete;
  WindowMemory& operator=(const WindowMemory&) = delete;
  /// Comes before the end, unless MPI has been finalized. No access may be under way.
  void close();

  /// With the base filled in.
  [[nodiscard]] const WindowOrder& own() const { return own_; }
  [[nodiscard]] bool is_shared() const { return own_.flavor == MPI_WIN_FLAVOR_SHARED; }
  [[nodiscard]] bool is_dynamic() const { return own_.flavor == MPI_WIN_FLAVOR_DYNAMIC; }

  /// Throws if the items lie outside the member's part. Only the target knows that of a dynamic
  /// one.
  [[nodiscard]] Place locate(Rank member, MPI_Aint displacement, Data items);
  /// A member's part of a shared window, as this rank sees it.
  [[nodiscard]] WindowOrder shared_part(Rank member) const;

  void attach(Bytes memory);
  void detach(const void* base);

 private:
  /// It has no padding, since it is sent.
  struct Part {
    RemoteAddress start;
    MPI_Aint size = 0;
    int unit = 1;
    std::int16_t adapter_atomics = 0;
    std::int16_t page_aligned = 0;
  };

  /// Ranks of one process share it, so that thousands of simulated ones hold one copy.
  struct Directory {
    std::vector<Part> parts;
    Segment segment;
    /// Of each part in the segment, which begins with the members' guards.
    std::vector<std::size_t> offsets;
  };

  std::vector<std::byte> serve(Endpoint& endpoint, Rank origin, ConstBytes question) override;
  void allocate();
  void exchange_parts(RemoteAddress start);
  void share();
  [[nodiscard]] Bytes own_bytes() const {
    return {static_cast<std::byte*>(own_.base), static_cast<std::size_t>(own_.size)};
  }
  [[nodiscard]] bool is_attached(const Data& items);

  Guard guard_;
  Process& process_;
  Communicator& comm_;
  WindowOrder own_;
  std::shared_ptr<void> allocated_;
  /// Null in a dynamic window.
  std::shared_ptr<Directory> directory_;
  /// Where each piece begins and ends. The progress thread reads it too, under the guard.
  std::multimap<std::uintptr_t, std::uintptr_t> attached_;
};

}  // namespace pollab::mpi
