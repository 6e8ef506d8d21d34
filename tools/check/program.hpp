// A message-passing program as data, so that it can be generated, run, printed and shrunk.
//
// It is correct by MPI's rules, whatever the timing and with no buffering at all, if:
//  1. In `steps`, every wait comes after all sends and the receive of its exchange, and a receive
//     that probes comes after the sends. The earliest unfinished step can then always finish.
//  2. Every exchange `is_unambiguous`, so its receives can take only its own messages.
// Both still hold when an exchange is removed or made simpler, which is what shrinking relies on.
//
// A one-sided epoch is a single step, so no lock is held while its holder waits for a message.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pollab/engine/one_sided.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::check {

enum class ProbeStyle : std::uint8_t { none, blocking, loop };
enum class WaitStyle : std::uint8_t { all, any, test_loop, detach };

/// `count` like messages from each source, and as many receives.
struct Exchange {
  /// Several sources race for receives from any source.
  std::vector<Rank> sources;
  Rank destination = 0;
  Tag tag = 0;
  Context context = 0;
  std::size_t bytes = 8;
  std::uint32_t count = 1;

  bool synchronous = false;
  std::optional<bool> signal;
  /// Each source cancels its last send, and sends again if that worked.
  bool cancels_send = false;
  WaitStyle send_wait = WaitStyle::all;

  bool from_any_source = false;
  bool with_any_tag = false;
  bool truncates = false;
  ProbeStyle probe = ProbeStyle::none;
  bool claims = false;  ///< The probe is a matching one.
  /// The last receive is cancelled, and posted again if that worked.
  bool cancels_receive = false;
  WaitStyle receive_wait = WaitStyle::all;

  /// What its receives and probes ask for.
  [[nodiscard]] Envelope pattern() const {
    return {from_any_source ? any_source : sources.front(), with_any_tag ? any_tag : tag, context};
  }
  [[nodiscard]] std::size_t receive_count() const { return sources.size() * count; }
  [[nodiscard]] std::size_t receive_bytes() const { return truncates ? bytes / 2 : bytes; }

  friend bool operator==(const Exchange&, const Exchange&) = default;
};

/// One origin's accesses to one target, `count` of each kind. The target takes no step for them.
struct Epoch {
  Rank origin = 0;
  Rank target = 0;
  /// Without one, it ends in a flush.
  std::optional<LockMode> lock;
  std::size_t bytes = 8;
  std::uint32_t count = 1;

  bool gets = false;
  bool puts = false;
  bool accumulates = false;  ///< Requests for the target's server, without an answer.
  bool asks = false;         ///< The same, with one.
  bool adds = false;
  bool swaps = false;
  bool tests = false;  ///< It loops on a test wherever it would wait.

  friend bool operator==(const Epoch&, const Epoch&) = default;
};

inline constexpr std::array epoch_features{&Epoch::gets, &Epoch::puts, &Epoch::accumulates,
                                           &Epoch::asks, &Epoch::adds, &Epoch::swaps,
                                           &Epoch::tests};

struct Step {
  enum class Kind : std::uint8_t { send, receive, finish_send, finish_receive, compute, epoch };

  Kind kind = Kind::send;
  Rank rank = 0;
  std::size_t exchange = 0;  ///< Or the epoch.

  friend bool operator==(const Step&, const Step&) = default;
};

struct Program {
  Rank ranks = 2;
  std::vector<Exchange> exchanges;
  /// All ranks' steps, in one order in which they could run. Each rank finalizes after its last.
  std::vector<Step> steps;
  std::vector<Epoch> epochs;
  bool adapter_atomics = false;  ///< See WindowOptions.

  /// Whether every other message that fits the exchange's pattern either goes to an earlier
  /// receive, or follows the exchange's messages from their one sender.
  [[nodiscard]] bool is_unambiguous(std::size_t exchange) const;
  [[nodiscard]] bool uses_window(Rank rank) const;
  [[nodiscard]] bool is_idle(Rank rank) const;
  /// Moves the program to a job of another size. No two busy ranks may get the same number.
  void renumber(Rank new_ranks, const std::function<Rank(Rank)>& new_number);

  friend bool operator==(const Program&, const Program&) = default;
};

/// The program rank by rank, a line for each step.
[[nodiscard]] std::string listing(const Program& program);

}  // namespace pollab::check
