#include "pollab/engine/counters.hpp"

#include <algorithm>

namespace pollab {
namespace {

using C = Counters;

constexpr CounterField counter_table[] = {
    {"messages", &C::messages, "Users' messages sent, including those of collectives."},
    {"ring_messages", &C::ring_messages, "Messages whose first packet went through a ring."},
    {"send_recv_messages", &C::send_recv_messages, "Messages whose first packet used send/recv."},
    {"self_messages", &C::self_messages, "Messages that a rank sent to itself."},
    {"message_bytes", &C::message_bytes, "Payload bytes of the messages."},
    {"control_messages", &C::control_messages, "Packets that were not a message's first."},
    {"flow_control_messages", &C::flow_control_messages,
     "Control packets that returned or asked for credits; they always use send/recv."},
    {"fallback_no_ring", &C::fallback_no_ring, "Messages that used send/recv for want of a ring."},
    {"fallback_ring_full", &C::fallback_ring_full,
     "Messages that used send/recv because the ring was full."},
    {"fallback_too_big", &C::fallback_too_big,
     "Messages that used send/recv because they did not fit a slot."},
    {"ring_full_waits", &C::ring_full_waits, "Times that a sender had to wait for ring credits."},
    {"unexpected_messages", &C::unexpected_messages,
     "Messages read before their receive was posted."},
    {"rendezvous_messages", &C::rendezvous_messages, "Messages above the eager limit."},
    {"registrations", &C::registrations,
     "Buffers registered, because the cache did not hold them."},
    {"registration_failures", &C::registration_failures,
     "Buffers that could not be registered, and were copied instead."},
    {"missed_probes", &C::missed_probes, "Non-blocking probes for a message that found none."},
    {"rings_opened", &C::rings_opened, "Rings that a peer earned, under adaptive."},
    {"ring_probes", &C::ring_probes, "Looks at a ring."},
    {"empty_ring_probes", &C::empty_ring_probes, "Looks at a ring that found nothing."},
    {"doorbell_probes", &C::doorbell_probes, "Looks at a doorbell byte."},
    {"completion_polls", &C::completion_polls, "Polls of the completion queue."},
    {"receiver_not_ready", &C::receiver_not_ready,
     "Retries because a shared receive queue was empty, where the fabric can tell."},
    {"interrupts", &C::interrupts, "Events that woke a sleeping thread."},
    {"skipped_tests", &C::skipped_tests,
     "Calls of an MPI program's test or probe loop that the simulator charged for but did not "
     "make."},
    {"cpu_busy_ps", &C::cpu_busy_ps, "CPU time of all threads."},
    {"polling_ps", &C::polling_ps,
     "Time spent polling and reading packets, which includes waiting for them to arrive."},
    {"matching_ps", &C::matching_ps, "Time spent starting and matching requests."},
    {"copying_ps", &C::copying_ps, "Time spent copying payloads."},
    {"posting_ps", &C::posting_ps, "Time spent posting, connecting and registering."},
    {"computing_ps", &C::computing_ps, "Time spent in the application and in reductions."},
    {"sleeping_ps", &C::sleeping_ps,
     "Time spent asleep, waking, or waiting for a core or the lock."},
};
static_assert(std::size(counter_table) * sizeof(std::uint64_t) == sizeof(Counters));

constexpr PinnedPart part_table[] = {
    {"rings", "rings", &Footprint::ring_bytes},
    {"buffers", "buffers", &Footprint::buffer_bytes},
    {"queue_pairs", "queue pairs", &Footprint::queue_pair_bytes},
    {"registrations", "registrations", &Footprint::registration_bytes},
};

std::uint64_t sum_of_parts(const Footprint& footprint) {
  std::uint64_t bytes = 0;
  for (const PinnedPart& part : part_table) bytes += footprint.*part.member;
  return bytes;
}

}  // namespace

std::span<const CounterField> counter_fields() {
  return counter_table;
}

Counters& Counters::operator+=(const Counters& other) {
  for (const CounterField& field : counter_table) this->*field.member += other.*field.member;
  return *this;
}

Counters& Counters::operator-=(const Counters& other) {
  for (const CounterField& field : counter_table) this->*field.member -= other.*field.member;
  return *this;
}

std::span<const PinnedPart> pinned_parts() {
  return part_table;
}

Footprint Footprint::totalled() const {
  Footprint whole = *this;
  whole.pinned_bytes = sum_of_parts(*this);
  return whole;
}

std::uint64_t Footprint::unexplained_bytes() const {
  return pinned_bytes - std::min(pinned_bytes, sum_of_parts(*this));
}

void Footprint::raise_to(const Footprint& other) {
  const std::uint64_t most_queue_pairs = std::max(queue_pairs, other.queue_pairs);
  if (other.pinned_bytes > pinned_bytes) *this = other;
  queue_pairs = most_queue_pairs;
}

Footprint& Footprint::operator+=(const Footprint& other) {
  pinned_bytes += other.pinned_bytes;
  queue_pairs += other.queue_pairs;
  for (const PinnedPart& part : part_table) this->*part.member += other.*part.member;
  return *this;
}

}  // namespace pollab
