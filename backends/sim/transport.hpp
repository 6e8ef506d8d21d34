// What the two simulated transports share: the work requests that each kind of post makes.
#pragma once

#include "pollab/backends/sim/outbox.hpp"

namespace pollab::sim {

/// `Path` says what they take, with `wire_bytes` and `claim_of`, and what they cost, with
/// `post_packet`, `post_doorbell` and `post_transfer`.
template <class Path>
class SimTransport {
 public:
  using Verb = WorkRequest::Verb;

  PostResult post_send(Rank peer, const Packet& packet, bool solicited) {
    return post(Verb::send, peer, packet, solicited);
  }
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited) {
    // A plain write wakes nobody.
    const bool completes = solicited || announce == Announce::completion;
    const PostResult result = post(completes ? Verb::ring_write_with_immediate : Verb::ring_write,
                                   peer, packet, solicited);
    if (result == PostResult::posted && announce == Announce::doorbell) {
      WorkRequest& doorbell = host_.cluster.requests.take(Verb::doorbell, {});
      doorbell.bytes = 1;
      path().post_doorbell(doorbell, peer);
    }
    return result;
  }
  PostResult post_write(Rank peer, const Transfer& transfer) {
    return path().post_transfer(Verb::write, peer, transfer);
  }
  PostResult post_read(Rank peer, const Transfer& transfer) {
    return path().post_transfer(Verb::read, peer, transfer);
  }
  // A simulated ring is found by its two ranks, and a completion always reaches the host.
  void attach_ring(Rank /*peer*/, RemoteAddress /*ring*/) {}
  void detach_ring(Rank /*peer*/) {}
  void arm() {}

 protected:
  static constexpr RemoteAddress any_ring{.key = 1};

  SimTransport(const RankSetup& setup, SimHost& host) : host_(host), outbox_(setup.outbox) {}

  SimHost& host_;
  Outbox& outbox_;

 private:
  Path& path() { return static_cast<Path&>(*this); }

  [[gnu::flatten, gnu::noinline]] PostResult post(Verb verb, Rank peer, const Packet& packet,
                                                  bool solicited);
};

}  // namespace pollab::sim
