// A rank's shared receive queue and completion queue in one: many writers, one reader, no lock.
#pragma once

#include <array>
#include <atomic>
#include <cassert>

#include "pollab/backends/shm/memory.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/copy_bytes.hpp"
#include "pollab/engine/packet.hpp"

namespace pollab::shm {

struct alignas(line_bytes) Cell {
  enum class Kind : std::uint32_t {
    packet,
    ring_written,
    invitation,  ///< To help with the source's SharedCopy, whose index is the header's word.
  };

  /// Its position in the queue plus one, written last.
  std::atomic<std::uint32_t> stamp;
  Kind kind;
  Rank source;
  std::uint32_t payload_bytes;
  PacketHeader header;
  /// A longer payload lies in the buffer that belongs to the cell.
  std::array<std::byte, 24> short_payload;
};
static_assert(sizeof(Cell) == line_bytes);

/// One process's view of an inbox, its own or a peer's.
class Inbox {
 public:
  /// A position counts every cell that was ever claimed.
  using Position = std::uint64_t;

  [[nodiscard]] static std::size_t bytes(const EngineConfig& config);

  Inbox() = default;
  /// With `warm`, pages are touched before the first packet that needs any of them.
  Inbox(std::byte* memory, const EngineConfig& config, bool warm);

  // For writers.
  /// False if the inbox is full. A claimed cell holds up the reader until it is published.
  bool claim(Position& claimed) {
    Position position = ends_->claimed.load(std::memory_order_relaxed);
    do {
      // The reader's line is fetched only when what was last seen of it leaves no room.
      if (position >= known_read_ + capacity_) {
        known_read_ = ends_->read.load(std::memory_order_acquire);
        if (position >= known_read_ + capacity_) return false;
      }
    } while (!ends_->claimed.compare_exchange_weak(position, position + 1));
    claimed = position;
    return true;
  }
  void publish(Position position, Cell::Kind kind, Rank source, const Packet& packet) {
    Cell& cell = cell_at(position);
    const std::size_t size = packet.payload.size();
    assert(!is_published(cell, position) && size <= buffer_bytes_);
    copy_bytes(payload_at(cell, position, size), packet.payload);
    cell.kind = kind;
    cell.source = source;
    cell.payload_bytes = static_cast<std::uint32_t>(size);
    cell.header = packet.header;
    cell.stamp.store(stamp_of(position), std::memory_order_release);
  }
  void prepare_to_claim() const {
    prefetch_to_write(&cell_at(ends_->claimed.load(std::memory_order_relaxed)));
  }
  void prepare_to_follow(Position position) const {
    prefetch_to_write(&cell_at(position + write_ahead));
  }
  /// Whether the reader has freed a cell since `claim` last failed.
  [[nodiscard]] bool has_drained() const { return ends_->read.load() != known_read_; }

  // For the reader.
  /// Null if the next cell has not been published.
  [[nodiscard]] const Cell* front() const {
    return is_published(*front_, known_read_) ? front_ : nullptr;
  }
  [[nodiscard]] Rank front_source() const { return front_->source; }
  [[nodiscard]] Packet front_packet() {
    const std::size_t size = front_->payload_bytes;
    return {front_->header, {payload_at(*front_, known_read_, size), size}};
  }
  /// Fetches further ahead, the more cells have been found `in_a_row` without waiting.
  void read_ahead(std::uint32_t in_a_row) const {
    if (in_a_row > 2) [[likely]]
      return prefetch_to_read(&cell_at(known_read_ + furthest_read_ahead));
    const Position furthest = in_a_row == 2 ? furthest_read_ahead : in_a_row;
    for (Position ahead = 1; ahead <= furthest; ++ahead)
      prefetch_to_read(&cell_at(known_read_ + ahead));
  }
  /// Once the front cell has been read: see `prefetch_to_write`.
  void take_line() { front_->payload_bytes = 0; }
  void pop() {
    assert(front() != nullptr);
    front_ = &cell_at(++known_read_);
    ends_->read.store(known_read_, std::memory_order_release);
  }
  /// Waits until every cell claimed so far is published.
  void await_claimed() const;

 private:
  static constexpr Position write_ahead = 8;
  /// Enough to hide a line's way from another core. More would take lines that are being written.
  static constexpr Position furthest_read_ahead = 4;

  /// Apart by two lines, since processors fetch lines in pairs.
  struct Ends {
    alignas(2 * line_bytes) std::atomic<Position> claimed;
    alignas(2 * line_bytes) std::atomic<Position> read;
  };

  static std::uint32_t stamp_of(Position position) {
    return static_cast<std::uint32_t>(position + 1);
  }
  /// In order, the reader's hardware prefetcher would take away the lines that a writer is about to
  /// fill. Modulo a power of two, this polynomial is a permutation.
  [[nodiscard]] Cell& cell_at(Position position) const {
    return cells_[position * (74 * position + 37) & index_mask_];
  }
  static bool is_published(const Cell& cell, Position position) {
    return cell.stamp.load(std::memory_order_acquire) == stamp_of(position);
  }
  std::byte* payload_at(Cell& cell, Position position, std::size_t size) {
    if (size <= sizeof(Cell::short_payload)) [[likely]]
      return cell.short_payload.data();
    if (size > warm_bytes_) [[unlikely]]
      warm_buffers(size);
    return buffers_ + (position & index_mask_) * buffer_bytes_;
  }
  void warm_buffers(std::size_t size);

  Ends* ends_ = nullptr;
  Cell* cells_ = nullptr;
  Cell* front_ = nullptr;  ///< The reader's.
  Position known_read_ = 0;
  Position capacity_ = 0;
  Position index_mask_ = 0;  ///< There is a power of two of cells, which may exceed the capacity.
  std::byte* buffers_ = nullptr;
  std::size_t buffer_bytes_ = 0;
  std::size_t warm_bytes_ = 0;  ///< How much of each buffer this process has touched.
};

}  // namespace pollab::shm
