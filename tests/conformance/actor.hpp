// A rank's part in one case of the conformance suite.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pollab/engine/collectives/group.hpp"
#include "pollab/engine/errors.hpp"

/// Ranks may be other processes, so a failure travels as the job's error.
#define REQUIRE(condition) \
  ((condition)             \
       ? void()            \
       : throw ::pollab::RunError{::pollab::conformance::failure(#condition, __FILE__, __LINE__)})

namespace pollab::conformance {

[[nodiscard]] std::string failure(const char* condition, const char* file, int line);

class Actor {
 public:
  /// The case has this context and the next `contexts - 1` to itself.
  static constexpr Context contexts = 4;
  Actor(Endpoint& own_endpoint, Context first_context);

  Endpoint& endpoint;
  const EngineConfig& config;
  const Rank rank;
  const Rank size;
  const Rank last;
  const Context context;

  [[nodiscard]] Rank next() const { return (rank + 1) % size; }
  [[nodiscard]] Rank previous() const { return (rank + last) % size; }
  [[nodiscard]] Envelope at(Rank peer, Tag tag = 0) const { return {peer, tag, context}; }
  [[nodiscard]] collectives::Group world(Tag tag = 0) const {
    return collectives::Group::world(endpoint, context + 2, tag);
  }

  /// Sizes that take the three paths: a ring slot, send/recv, and a rendezvous.
  [[nodiscard]] std::vector<std::size_t> one_size_per_path() const;
  [[nodiscard]] std::size_t rendezvous_bytes() const { return config.eager_limit + 1001; }

  /// These last as long as the actor. A blank buffer has a guard after it, which `finish` checks.
  Bytes blank(std::size_t bytes);
  Bytes message(std::size_t bytes, int number);
  /// Whether these are the first bytes of the source's message with this number.
  [[nodiscard]] static bool holds(ConstBytes buffer, Rank source, int number);
  /// Receives, and requires the whole of that message from the source that the status names.
  Status expect(Envelope from, std::size_t bytes, int number);

  /// An empty message in a context of its own, to put the ranks' steps in order.
  void cue(Rank peer);
  void await_cue(Rank peer);
  /// Stays out of the engine for long enough that a waiting peer has fallen asleep.
  void dawdle();
  /// Makes no progress itself. It gives up after a time that even an emulated guest does not need.
  void leave_to_the_thread(Request request);

  void finish();

 private:
  std::vector<std::vector<std::byte>> buffers_;
};

struct Case {
  std::string name;
  std::function<void(Actor&)> play;
  /// Null if it holds under any settings.
  bool (*applies)(const EngineConfig&) = nullptr;
};

/// A case that blocks in a small send before its receive is posted needs this.
[[nodiscard]] inline bool sends_eagerly(const EngineConfig& config) {
  return config.eager_limit >= 8;
}

using Cases = std::vector<Case>;

Cases point_to_point_cases();
Cases probe_and_cancel_cases();
Cases waiting_cases();
Cases collective_cases();
Cases one_sided_cases();

}  // namespace pollab::conformance
