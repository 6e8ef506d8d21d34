// Protection domains, registered memory, and moving data by key.
#pragma once

#include <span>
#include <vector>

#include "pollab/backends/device/channel/records.hpp"
#include "pollab/backends/device/libibverbs/api.hpp"

namespace pollab::device::ibverbs {

/// Its `handle` is the number by which the adapter knows it.
struct Domain : ibv_pd {
  static Domain& of(ibv_pd* domain) { return *static_cast<Domain*>(domain); }

  std::size_t users = 0;
};

/// A scatter or gather list.
using Pieces = std::span<const ibv_sge>;

[[nodiscard]] std::uint64_t total_bytes(Pieces pieces);

class Memory {
 public:
  static Memory& of_process();

  /// Returns the key, or zero if there is no room. `region` needs no key.
  std::uint32_t add(Region region, void* start);
  void remove(std::uint32_t key);

  /// Null unless the key grants those rights to the whole range.
  [[nodiscard]] std::byte* find(const KeyedRange& range, std::uint32_t domain,
                                unsigned rights) const;
  [[nodiscard]] bool permits(Pieces pieces, std::uint32_t domain, unsigned rights) const;

  /// Both need pieces that are permitted, and that are long enough.
  void gather(Pieces pieces, Bytes into) const;
  void scatter(ConstBytes data, Pieces pieces, std::size_t skipped_bytes = 0) const;

 private:
  struct Entry {
    [[nodiscard]] std::byte* at(std::uint64_t address) const {
      return start + (address - region.address);
    }

    Region region;
    std::byte* start = nullptr;  ///< A region's addresses need not be the process's.
  };

  [[nodiscard]] std::byte* start_of(const ibv_sge& piece) const {
    return entries_[Region::index_of(piece.lkey)].at(piece.addr);
  }

  std::vector<Entry> entries_{1};  ///< No key is zero.
  std::vector<std::uint32_t> spare_indices_;
};

}  // namespace pollab::device::ibverbs
