#include "pollab/mpi/replay/player/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "pollab/engine/hollow.hpp"

namespace pollab::trace {

namespace {

enum class Area : std::uint8_t { window, spread_out, buffered };

/// Addresses that take no memory until they are written to.
std::byte* reserve_addresses(Area area, std::uint64_t bytes, bool is_hollow) {
  // A quarter of all hollow addresses is more than any process could have mapped.
  if (is_hollow)
    return hollow_bytes(static_cast<std::uint64_t>(area) << (hollow_space_bits - 2), 0).data();
  void* memory = mmap(nullptr, std::max<std::uint64_t>(bytes, 1), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error{errno, std::generic_category(), "cannot map the trace's buffers"};
  return static_cast<std::byte*>(memory);
}

}  // namespace

Memory::Memory(const PreparedTrace& trace, std::vector<Stretch> stretches, bool is_hollow)
    : is_hollow_(is_hollow),
      window_bytes_(static_cast<std::int64_t>(trace.window_bytes)),
      stretches_(std::move(stretches)) {
  // After a wildcard probe, a buffer may get another's message, and a larger one.
  static std::byte* const window =
      reserve_addresses(Area::window, trace.window_bytes + trace.largest_buffer_bytes, is_hollow);
  static std::byte* const spread_out =
      reserve_addresses(Area::spread_out, 2 * trace.largest_buffer_bytes, is_hollow);
  window_ = window;
  spread_out_ = spread_out;
}

std::byte* Memory::for_buffered_sends() const {
  static std::byte* const shared = reserve_addresses(Area::buffered, buffered_bytes, is_hollow_);
  return shared;
}

void* Memory::at(std::int64_t address) const {
  const auto next = std::ranges::upper_bound(stretches_, address, {}, &Stretch::address);
  if (next == stretches_.begin()) return window_;
  const Stretch& stretch = *std::prev(next);
  // The address of an empty buffer may lie anywhere.
  const std::int64_t end = next != stretches_.end() ? next->offset : window_bytes_;
  return window_ + std::min(address - stretch.address, end - stretch.offset) + stretch.offset;
}

Buffer Memory::buffer(std::int64_t address, std::int64_t sizes, bool is_packed) {
  if (!is_packed) return {at(address)};
  return with_holes(sizes % 8 == 0 ? 8 : 1);
}

Buffer Memory::with_holes(std::int64_t item_bytes) {
  const auto [type, is_new] = spread_items_.try_emplace(item_bytes);
  if (is_new) {
    MPI_Type_create_resized(item_type(item_bytes), 0, 2 * item_bytes, &type->second);
    MPI_Type_commit(&type->second);
  }
  return {spread_out_, type->second, item_bytes};
}

MPI_Datatype Memory::item_type(std::int64_t item_bytes) {
  if (item_bytes == 1) return MPI_UINT8_T;
  if (item_bytes == 4) return MPI_UINT32_T;
  if (item_bytes == 8) return MPI_UINT64_T;
  const auto [type, is_new] = items_.try_emplace(item_bytes);
  if (is_new) {
    MPI_Type_contiguous(static_cast<int>(item_bytes), MPI_BYTE, &type->second);
    MPI_Type_commit(&type->second);
  }
  return type->second;
}

}  // namespace pollab::trace
