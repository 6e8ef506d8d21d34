#include "pollab/backends/shm/inbox.hpp"

#include <algorithm>
#include <bit>
#include <thread>

namespace pollab::shm {
namespace {

std::size_t cell_count(const EngineConfig& config) {
  return std::bit_ceil(config.receive_queue_entries);
}

/// The spare line spreads the buffers' first lines over the cache's sets.
std::size_t buffer_stride(const EngineConfig& config) {
  return round_up(config.send_payload_bytes(), line_bytes) + line_bytes;
}

}  // namespace

std::size_t Inbox::bytes(const EngineConfig& config) {
  return sizeof(Ends) + cell_count(config) * (sizeof(Cell) + buffer_stride(config));
}

Inbox::Inbox(std::byte* memory, const EngineConfig& config, bool warm)
    : ends_(reinterpret_cast<Ends*>(memory)),
      cells_(reinterpret_cast<Cell*>(ends_ + 1)),
      front_(cells_),
      capacity_(config.receive_queue_entries),
      index_mask_(cell_count(config) - 1),
      buffers_(reinterpret_cast<std::byte*>(cells_ + cell_count(config))),
      buffer_bytes_(buffer_stride(config)),
      warm_bytes_(warm ? 0 : buffer_bytes_) {
  if (warm) touch_pages(memory, static_cast<std::size_t>(buffers_ - memory));
}

void Inbox::await_claimed() const {
  const Position claimed = ends_->claimed.load();
  for (Position position = known_read_; position < claimed; ++position) {
    while (!is_published(cell_at(position), position)) std::this_thread::yield();
  }
}

void Inbox::warm_buffers(std::size_t size) {
  warm_bytes_ = std::min(std::bit_ceil(size), buffer_bytes_);
  for (Position index = 0; index <= index_mask_; ++index)
    touch_pages(buffers_ + index * buffer_bytes_, warm_bytes_);
}

}  // namespace pollab::shm
