#include "pollab/tools/check/credit_checker.hpp"

#include <fmt/format.h>

namespace pollab::check {

using scripted::Post;

CreditChecker::CreditChecker(scripted::ScriptedCluster& cluster, const EngineConfig& config,
                             Verdict& verdict)
    : cluster_(cluster), config_(config), verdict_(verdict) {
  cluster.network().observers = {.on_post = [this](const Post& post) { on_post(post); },
                                 .on_read = [this](const Post& post) { on_read(post); }};
}

void CreditChecker::on_post(const Post& post) {
  if (!post.is_packet()) return;
  Account& incoming = ring(post.to, post.from);
  if (post.header.credits != incoming.unreported) {
    verdict_.fail(Fault::lost_credits,
                  fmt::format("rank {} owes rank {} {} credits, but its packet returns {}",
                              post.from, post.to, incoming.unreported, post.header.credits));
  }
  incoming.unreported = 0;
  incoming.returning[post.kind].push_back(post.header.credits);

  Account& outgoing = ring(post.from, post.to);
  if (post.kind == Post::Kind::ring_write) {
    ++outgoing.in_use;
    return;
  }
  // Lost credits seldom hang: send/recv takes over, and the fast path is gone without a sign.
  const bool belongs_in_ring = is_message(post.header.kind) &&
                               cluster_.transport(post.from).has_ring_to(post.to) &&
                               fits_slot(post.payload.size(), config_.ring_slot_bytes);
  if (belongs_in_ring && outgoing.in_use < config_.ring_slots) {
    verdict_.fail(
        Fault::lost_credits,
        fmt::format("rank {} falls back to send/recv, though rank {} has returned the "
                    "credits for {} of its ring's {} slots",
                    post.from, post.to, config_.ring_slots - outgoing.in_use, config_.ring_slots));
  }
}

void CreditChecker::on_read(const Post& post) {
  if (post.kind == Post::Kind::ring_write) ++ring(post.from, post.to).unreported;
  Account& outgoing = ring(post.to, post.from);
  std::deque<std::uint16_t>& returning = outgoing.returning[post.kind];
  outgoing.in_use -= returning.front();
  returning.pop_front();
}

}  // namespace pollab::check
