#include "pollab/backends/device/libibverbs/events.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace pollab::device::ibverbs {
namespace {

struct Interrupt {
  Picoseconds due;
  Events* target;
  ibv_async_event event;
};

// Never destroyed, since programs close their devices in exit handlers.
Fifo<Interrupt>& interrupts() {
  static auto& all = *new Fifo<Interrupt>;
  return all;
}

}  // namespace

// The descriptor counts the readable events, so poll and epoll work on it.
Events::Events() : descriptor_(eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)) {}

Events::~Events() {
  close();
}

void Events::close() {
  interrupts().remove_if([this](const Interrupt& one) { return one.target == this; });
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ = -1;
}

void Events::raise(const ibv_async_event& event, Picoseconds time) {
  if (descriptor_ >= 0) interrupts().push({time + spec().interrupt_latency, this, event});
}

std::optional<ibv_async_event> Events::take(const char* verb) {
  rank::spend(sim::Activity::waking, rank::channel().setup.costs.system_call);
  rank::catch_up();
  while (readable_.empty()) {
    const int flags = fcntl(descriptor_, F_GETFL);
    if (flags < 0) return std::nullopt;
    const bool blocks = (flags & O_NONBLOCK) == 0;
    if (blocks && rank::wait_readable(descriptor_)) continue;
    if (!blocks) rank::note_empty_poll(reinterpret_cast<std::uintptr_t>(this));
    if (!readable_.empty()) break;
    errno = blocks ? EINTR : EAGAIN;
    return std::nullopt;
  }
  if (const int error = injected_error(verb)) {
    errno = error;
    return std::nullopt;
  }
  eventfd_t one = 0;
  eventfd_read(descriptor_, &one);
  rank::note_progress();
  return readable_.pop();
}

void Events::forget(const void* element) {
  // Every member of the union is a pointer, but a port's number.
  const auto is_its = [element](const ibv_async_event& event) {
    return event.event_type != IBV_EVENT_PORT_ERR && event.event_type != IBV_EVENT_PORT_ACTIVE &&
           static_cast<const void*>(event.element.cq) == element;
  };
  interrupts().remove_if(
      [&](const Interrupt& one) { return one.target == this && is_its(one.event); });
  eventfd_t one = 0;
  for (std::size_t left = readable_.remove_if(is_its); left > 0; --left)
    eventfd_read(descriptor_, &one);
}

Picoseconds Events::next_interrupt() {
  return interrupts().empty() ? never : interrupts().front().due;
}

void Events::deliver_next_interrupt() {
  const Interrupt interrupt = interrupts().pop();
  interrupt.target->readable_.push(interrupt.event);
  eventfd_write(interrupt.target->descriptor_, 1);
  ++rank::channel().interrupts;
  rank::note_descriptor_ready();
}

}  // namespace pollab::device::ibverbs
