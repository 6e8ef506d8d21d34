// The posts in flight between scripted fabrics. Nothing arrives until someone delivers it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "pollab/backends/scripted/post.hpp"

namespace pollab::scripted {

class Transport;

/// Posts in one lane take effect in order. Each pair has one for either class of Post::Kind.
struct Lane {
  Rank from = 0;
  Rank to = 0;
  bool ordered = true;

  friend auto operator<=>(const Lane&, const Lane&) = default;
};

/// For checkers that stand outside the engine.
struct Observers {
  /// A post has been accepted.
  std::function<void(const Post&)> on_post;
  /// The engine at `to` has finished with a packet.
  std::function<void(const Post&)> on_read;
};

class Network {
 public:
  /// Transports join in rank order.
  void join(Transport& transport) { transports_.push_back(&transport); }
  [[nodiscard]] Transport& transport(Rank rank) const;

  void post(Post post);
  void note_read(const Post& post);
  void note_request() { ++actions_; }
  /// Counts posts, deliveries, reads and requests. While it stands still, nothing is happening.
  [[nodiscard]] std::uint64_t actions() const { return actions_; }

  [[nodiscard]] const std::deque<Post>& in_flight(Lane lane) const;
  /// Delivers a lane's first post. False if there is none, or no receive queue entry for it.
  bool deliver(Lane lane);
  /// Lists the lanes that `deliver` would serve.
  void list_deliverable(std::vector<Lane>& lanes) const;

  Observers observers;

 private:
  std::vector<Transport*> transports_;
  std::map<Lane, std::deque<Post>> lanes_;  ///< Only those that hold posts.
  std::uint64_t actions_ = 0;
};

}  // namespace pollab::scripted
