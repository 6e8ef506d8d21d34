#include "conformance/actor.hpp"

#include <algorithm>
#include <filesystem>

#include "pollab/experiments/workloads/payload.hpp"

namespace pollab::conformance {
namespace {

constexpr std::size_t guard_bytes = 16;
constexpr std::byte untouched{0xa5};

workloads::Payload numbered_payload(Rank source, int number) {
  return workloads::Payload::of(source, static_cast<std::uint64_t>(number));
}

}  // namespace

std::string failure(const char* condition, const char* file, int line) {
  return std::filesystem::path{file}.filename().string() + ":" + std::to_string(line) +
         ": expected " + condition;
}

Actor::Actor(Endpoint& own_endpoint, Context first_context)
    : endpoint(own_endpoint),
      config(endpoint.config()),
      rank(endpoint.rank()),
      size(endpoint.size()),
      last(size - 1),
      context(first_context) {}

std::vector<std::size_t> Actor::one_size_per_path() const {
  return {8, config.ring_slot_bytes, rendezvous_bytes()};
}

Bytes Actor::blank(std::size_t bytes) {
  return Bytes{buffers_.emplace_back(bytes + guard_bytes, untouched)}.first(bytes);
}

Bytes Actor::message(std::size_t bytes, int number) {
  const Bytes buffer = blank(bytes);
  numbered_payload(rank, number).fill(buffer);
  return buffer;
}

bool Actor::holds(ConstBytes buffer, Rank source, int number) {
  return numbered_payload(source, number).matches(buffer);
}

Status Actor::expect(Envelope from, std::size_t bytes, int number) {
  const Bytes buffer = blank(bytes);
  const Status status = endpoint.recv(buffer, from);
  REQUIRE(status.outcome == Status::Outcome::ok);
  REQUIRE(status.bytes == bytes);
  REQUIRE(from.peer == any_source || status.source == from.peer);
  REQUIRE(from.tag == any_tag || status.tag == from.tag);
  REQUIRE(holds(buffer, status.source, number));
  return status;
}

void Actor::cue(Rank peer) {
  endpoint.send({}, {peer, 0, context + 1});
}

void Actor::await_cue(Rank peer) {
  endpoint.recv({}, {peer, 0, context + 1});
}

void Actor::dawdle() {
  endpoint.sleep(std::chrono::microseconds{300} + 2 * config.spin_time);
}

void Actor::leave_to_the_thread(Request request) {
  const Picoseconds deadline = endpoint.now() + config.stall_timeout;
  for (Picoseconds nap = std::chrono::microseconds{20}; !endpoint.status(request); nap += nap / 4) {
    const bool the_thread_finished_it = endpoint.now() < deadline;
    REQUIRE(the_thread_finished_it);
    endpoint.sleep(nap);
  }
  endpoint.release(request);
}

void Actor::finish() {
  for (const std::vector<std::byte>& buffer : buffers_) {
    const bool guard_is_intact =
        std::count(buffer.end() - guard_bytes, buffer.end(), untouched) == guard_bytes;
    REQUIRE(guard_is_intact);
    endpoint.forget_memory(buffer);
  }
}

}  // namespace pollab::conformance
