// Events that a program reads through a descriptor: a context's, and a completion channel's.
#pragma once

#include <optional>

#include "pollab/backends/device/channel/fifo.hpp"
#include "pollab/backends/device/libibverbs/api.hpp"

namespace pollab::device::ibverbs {

class Events {
 public:
  Events();
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

  /// Negative if the process could not open one.
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Any later event is lost.
  void close();

  /// It can be read once the interrupt has arrived. A completion event has only its queue.
  void raise(const ibv_async_event& event, Picoseconds time);
  /// Blocks, unless the program has made the descriptor non-blocking. Sets errno if there is none.
  std::optional<ibv_async_event> take(const char* verb);
  /// Withdraws those of a queue or a queue pair that is being destroyed.
  void forget(const void* element);

  /// Of all the process's interrupts that are on their way.
  [[nodiscard]] static Picoseconds next_interrupt();
  static void deliver_next_interrupt();

 private:
  int descriptor_;
  Fifo<ibv_async_event> readable_;
};

struct Context : verbs_context {
  static Context& of(ibv_context* context) {
    return *static_cast<Context*>(verbs_get_ctx(context));
  }

  Events events;
};

struct CompletionChannel : ibv_comp_channel {
  Events events;
};

}  // namespace pollab::device::ibverbs
