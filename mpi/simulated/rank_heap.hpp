// Makes the hits of a rank's registration cache depend on that rank's own calls alone.
//
// The cache goes by address, and all ranks share one heap. So a freed block that is registered is
// kept for the same rank's next fitting request, much as a process's own malloc would hand it back.
// A block that does return to the shared heap loses its registrations.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "pollab/engine/endpoint.hpp"

namespace pollab::mpi {

class RankHeap {
 public:
  using Release = void (*)(void*);

  /// What a block was asked for as.
  struct Order {
    std::size_t bytes = 0;
    std::size_t alignment = 0;
    Release release = nullptr;
  };

  explicit RankHeap(Endpoint& endpoint)
      : endpoint_(endpoint), eager_limit_(endpoint.config().eager_limit) {}
  RankHeap(const RankHeap&) = delete;
  RankHeap& operator=(const RankHeap&) = delete;
  ~RankHeap();

  /// A kept block that fits, or null.
  [[nodiscard]] void* reuse(const Order& order);
  /// Returns `block`, which the shared heap has just given for `order`, and which may be null.
  void* note_new(void* block, const Order& order);
  void free(void* block, Release release);
  /// The block is about to be resized, and may move.
  void note_leaving(void* block);
  void note_leaving(ConstBytes memory);

  /// Comes before the rank's next MPI call. The engine may be in a callback when memory is freed.
  [[gnu::noinline]] void forget_what_has_left();
  [[nodiscard]] bool has_lost_memory() const { return !left_.empty(); }

 private:
  struct Kept {
    void* block;
    Order order;
  };

  [[nodiscard]] bool is_registered(ConstBytes memory) const;
  void keep(const Kept& kept);

  std::vector<ConstBytes> left_;
  Endpoint& endpoint_;
  /// Only a rendezvous registers memory, so smaller blocks are of no interest.
  std::size_t eager_limit_;
  std::unordered_map<void*, Order> live_;
  std::vector<Kept> kept_;  ///< Oldest first.
  std::size_t kept_bytes_ = 0;
};

}  // namespace pollab::mpi
