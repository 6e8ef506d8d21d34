// Connects pairs of ranks on demand.
//
// A rank that wants to post asks its peer, and repeats the question until it is answered. A thread
// gives the answers, so the peer may be computing or asleep. Either message makes its receiver's
// one queue pair ready, and each side asks for itself before its own first post. So neither posts
// to a queue pair that is not ready, and two ranks that start at once need no tie-break.
#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "pollab/backends/verbs/background.hpp"
#include "pollab/backends/verbs/mailbox.hpp"
#include "pollab/launch/bootstrap.hpp"

namespace pollab::verbs {

struct Route {
  ibv_qp* pair = nullptr;
  Greeting answer;
  bool has_atomics = false;  ///< At both ends.
};

/// What a rank would hold if it talked to every other, to explain a refusal.
struct Needs {
  std::uint64_t locked_bytes = 0;
  std::size_t peers = 0;
  std::size_t ranks_on_node = 1;
};

class Connector {
 public:
  /// Fills in where `peer` may write. It is called on the connector's thread.
  using Welcome = std::function<void(Rank peer, Greeting& answer)>;

  /// All ranks construct theirs together. `device` joins the partition of rank 0.
  Connector(launch::Bootstrap& bootstrap, Device& device, const VerbsConfig& config,
            const PairFactory& factory, Needs needs);

  void start_answering(Welcome welcome);

  /// Ranks agree by taking rank 0's word.
  [[nodiscard]] bool job_has_atomics() const { return first_.has_atomics; }
  /// Returns once the peer, which may be any rank, is ready to receive.
  [[nodiscard]] Route connect(Rank peer);
  [[nodiscard]] std::size_t queue_pairs();

 private:
  struct Pairing {
    Owned<ibv_qp> pair;
    /// Known once the peer has greeted this rank, which makes `pair` ready.
    std::optional<PortAddress> address;
    std::optional<Greeting> answer;
  };

  /// Runs `step`, and explains a refusal by the device.
  template <class Step>
  auto explaining(Rank peer, Step step);
  /// Empty unless the node's ranks could run out of queue pairs.
  [[nodiscard]] std::string shortage_of_pairs() const;
  PortAddress address_of(Rank peer);
  Route ask_until_answered(Rank peer);
  void take_greetings();
  void take(const Greeting& greeting);
  Pairing& pairing_with(Rank peer);

  launch::Bootstrap& bootstrap_;
  const Device& device_;
  RingFraming framing_;
  const PairFactory& factory_;
  Needs needs_;
  Welcome welcome_;
  PortAddress first_;  ///< Rank 0's.
  PortAddress own_;

  std::mutex mutex_;
  std::condition_variable answered_;
  Mailbox mailbox_;
  std::unordered_map<Rank, Pairing> pairings_;
  std::optional<BackgroundThread> thread_;
};

}  // namespace pollab::verbs
