// How a scripted fabric behaves, within what engine/fabric.hpp allows. The defaults are benign.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "pollab/backends/scripted/post.hpp"

namespace pollab::scripted {

/// Broken promises, for tests that ask whether a checker would notice.
struct Defects {
  /// `wait_event` overlooks an event that came after `arm` but before the wait.
  bool loses_wake_ups = false;
  /// `clear_doorbell` takes effect at the next poll, after the ring has been read.
  bool clears_doorbells_late = false;
  /// Alters each post as it reaches its peer.
  std::function<void(Post&)> tamper;
};

struct Conditions {
  /// With a seed, threads and packets are held up at random, at any call into the fabric. Without
  /// one, packets arrive first and threads take turns.
  std::optional<std::uint64_t> timing_seed;

  /// Each rank's node, numbered from zero without gaps. Empty follows JobSpec::ranks_per_node. Only
  /// the engine's `node_of` shows it: all posts travel alike.
  std::vector<Rank> node_of;

  /// Posts in flight to one peer, beyond which the answer is `queue_full`.
  std::uint32_t send_queue_entries = std::numeric_limits<std::uint32_t>::max();
  /// Further posts refused at random, as if other peers had filled a shared queue.
  std::uint32_t refusal_percent = 0;
  /// Which of each rank's registrations fails, counting from 1.
  std::uint64_t failing_registration = 0;
  std::uint32_t registration_failure_percent = 0;
  std::uint32_t ring_failure_percent = 0;
  bool may_cache_registrations = true;
  /// Whether a solicited ring write also makes a completion (as on verbs), or only an event.
  bool solicited_writes_complete = true;
  /// Whether windows can be registered, and whether there are atomics.
  bool has_windows = true;
  bool has_atomics = true;
  /// A run that is still busy after this many steps is a livelock.
  std::uint64_t most_steps = std::numeric_limits<std::uint64_t>::max();

  Defects defects;
};

/// Hostile timing, with the fabric's limits and failures drawn from the seed too.
[[nodiscard]] Conditions hostile_conditions(std::uint64_t seed);

}  // namespace pollab::scripted
