// An open RDMA port, and memory that it may reach.
#pragma once

#include <string>
#include <vector>

#include "pollab/backends/verbs/handles.hpp"
#include "pollab/backends/verbs/ports.hpp"

namespace pollab::verbs {

class Device {
 public:
  /// Opens the best port that `config` allows. Ranks with different `turn`s get different
  /// interrupts, while the device has enough.
  explicit Device(const VerbsConfig& config, const std::vector<std::string>& near_devices = {},
                  std::size_t turn = 0);

  /// Call it before any queue pair is made ready. Throws InputError if the port is no member.
  void join_partition(const VerbsConfig& config, std::uint16_t first_ranks_key);
  /// What has happened to the port since it was opened, to append to an error. Empty if nothing.
  [[nodiscard]] std::string trouble() const;

  [[nodiscard]] const PortChoice& choice() const { return choice_; }
  [[nodiscard]] std::uint8_t port() const { return static_cast<std::uint8_t>(choice_.port.number); }
  [[nodiscard]] std::uint16_t pkey_index() const { return pkey_index_; }
  [[nodiscard]] std::uint16_t partition_key() const { return partition_keys_[pkey_index_]; }
  [[nodiscard]] ibv_context* context() const { return context_.get(); }
  [[nodiscard]] ibv_pd* domain() const { return domain_.get(); }
  [[nodiscard]] const ibv_device_attr& limits() const { return limits_; }
  [[nodiscard]] bool has_atomics() const { return limits_.atomic_cap != IBV_ATOMIC_NONE; }
  /// All that peers may do to a window.
  [[nodiscard]] unsigned remote_rights() const {
    return IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
           (has_atomics() ? IBV_ACCESS_REMOTE_ATOMIC : 0);
  }
  [[nodiscard]] const ibv_port_attr& port_limits() const { return port_limits_; }

  [[nodiscard]] Owned<ibv_cq> make_completion_queue(std::uint32_t entries,
                                                    ibv_comp_channel* channel) const;
  /// Null if the device has none, as Intel's E810.
  [[nodiscard]] Owned<ibv_srq> make_shared_queue(std::uint32_t entries) const;
  /// Null, with errno set, on failure.
  [[nodiscard]] Owned<ibv_mr> try_register(ConstBytes memory, unsigned access) const;
  [[nodiscard]] Owned<ibv_mr> must_register(ConstBytes memory, unsigned access) const;

 private:
  PortChoice choice_;
  Owned<ibv_context> context_;
  Owned<ibv_pd> domain_;
  ibv_device_attr limits_{};
  ibv_port_attr port_limits_{};
  std::vector<std::uint16_t> partition_keys_;
  std::uint16_t pkey_index_ = 0;
  int interrupt_vector_;
};

inline constexpr unsigned written_locally = IBV_ACCESS_LOCAL_WRITE;
inline constexpr unsigned written_by_peers = written_locally | IBV_ACCESS_REMOTE_WRITE;

/// Zeroed pages of the backend's own, registered with the device. Their ordering is never relaxed:
/// a doorbell must not overtake the packet that it announces.
class PinnedMemory {
 public:
  PinnedMemory(const Device& device, std::size_t bytes, unsigned access);

  [[nodiscard]] std::byte* data() const { return pages_.get(); }
  [[nodiscard]] std::size_t size() const { return region_->length; }
  [[nodiscard]] MemoryKey key() const { return key_of(*region_); }
  [[nodiscard]] ibv_sge piece(std::size_t offset, std::size_t bytes) const {
    return {.addr = reinterpret_cast<std::uintptr_t>(data() + offset),
            .length = static_cast<std::uint32_t>(bytes),
            .lkey = region_->lkey};
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* pages) const;
  };

  std::unique_ptr<std::byte, Unmap> pages_;
  Owned<ibv_mr> region_;
};

}  // namespace pollab::verbs
