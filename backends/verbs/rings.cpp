#include "pollab/backends/verbs/rings.hpp"

#include <cassert>

namespace pollab::verbs {

Rings::Rings(const Device& device, const EngineConfig& config, Rank ranks)
    : device_(device), shape_(config), heads_(ranks), addresses_(ranks) {}

void Rings::open(std::span<const Rank> peers) {
  if (peers.empty()) return;
  const PinnedMemory& region =
      regions_.emplace_back(device_, peers.size() * shape_.stride, written_by_peers);
  // A later region takes up the stagger where the last one left it.
  const std::size_t earlier_bytes = opened_ * shape_.stride;
  for (const Rank peer : peers) {
    const std::byte* ring = region.data() + (shape_.offset_of(opened_++) - earlier_bytes);
    heads_[peer].slot_end = ring + shape_.slot_bytes;
    addresses_[peer] = {reinterpret_cast<std::uintptr_t>(ring), region.key()};
  }
}

void Rings::close(Rank peer) {
  assert(is_open(peer) && !read(heads_[peer]));
  erase_frames({reinterpret_cast<std::byte*>(addresses_[peer].address), shape_.bytes()});
  closed_.push_back(addresses_[peer]);
  heads_[peer] = {};
}

bool Rings::reuse_for(Rank peer) {
  if (closed_.empty()) return false;
  addresses_[peer] = closed_.back();
  closed_.pop_back();
  heads_[peer].slot_end =
      reinterpret_cast<const std::byte*>(addresses_[peer].address) + shape_.slot_bytes;
  return true;
}

std::optional<Packet> Rings::read(const Head& head) const {
  return read_frame({head.slot_end - shape_.slot_bytes, shape_.slot_bytes}, head.cursor.number);
}

bool Rings::take_whole(const Head& head) {
  const std::optional<Packet> packet = read(head);
  if (packet) front_ = *packet;
  return packet.has_value();
}

void Rings::pop(Rank peer) {
  Head& head = heads_[peer];
  assert(load_tail(head.slot_end).number == head.cursor.number);
  const std::byte* ring = head.slot_end - head.cursor.slot_end(shape_);
  head.cursor.advance(shape_);
  head.slot_end = ring + head.cursor.slot_end(shape_);
}

std::vector<Rank> Rings::occupied() const {
  std::vector<Rank> peers;
  for (Rank peer = 0; peer < std::ssize(heads_); ++peer) {
    if (is_open(peer) && read(heads_[peer])) peers.push_back(peer);
  }
  return peers;
}

std::uint64_t Rings::pinned_bytes() const {
  std::uint64_t bytes = 0;
  for (const PinnedMemory& region : regions_) bytes += region.size();
  return bytes;
}

}  // namespace pollab::verbs
