// Withdrawing a request. It succeeds exactly when nothing has matched it.
#pragma once

#include <algorithm>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
void Engine<F>::cancel(Request request) {
  if (request->cancelling || request->status.outcome == Status::Outcome::cancelled) return;

  if (request->kind == RequestState::Kind::receive && request->stage == Stage::unmatched) {
    posted_.remove(*request);
    request->status.outcome = Status::Outcome::cancelled;
    finish(*request);
  } else if (request->kind == RequestState::Kind::send && request->stage == Stage::queued) {
    withdraw_queued(*request);
  } else if (request->kind == RequestState::Kind::send && request->stage != Stage::transferring) {
    // Even a finished eager send may still wait, unmatched, at its receiver. Only that can tell.
    const Envelope to = request->envelope;
    request->cancelling = true;
    expect(to.peer, Reason::cancel_reply);
    submit(peers_[to.peer], {.header = {.kind = PacketKind::cancel,
                                        .tag = to.tag,
                                        .context = to.context,
                                        .token = request->token,
                                        .word = request->sequence}});
  }
  run_deferred();
}

template <Fabric F>
void Engine<F>::withdraw_queued(RequestState& send) {
  Peer& peer = peers_[send.envelope.peer];
  POLLAB_INVARIANT(peer.backlog != nullptr);
  std::deque<Outgoing>& backlog = *peer.backlog;
  const auto queued = std::find_if(backlog.begin(), backlog.end(), [&](const Outgoing& outgoing) {
    return outgoing.request == &send;
  });
  POLLAB_INVARIANT(queued != backlog.end());
  const bool was_first = queued == backlog.begin();
  backlog.erase(queued);
  send.status.outcome = Status::Outcome::cancelled;
  finish(send);
  if (!was_first) return;
  // What follows may not need the credit that this was waiting for.
  unstall(peer);
  flush_backlog(peer);
}

template <Fabric F>
void Engine<F>::on_cancel(Peer& peer, const PacketHeader& header) {
  fabric_.charge(Work::match, 1);
  UnexpectedMessage* message =
      unexpected_.find_sent({peer.rank, header.tag, header.context}, header.word);
  if (message != nullptr) {
    unexpected_.claim(*message);
    unexpected_.free(*message);
  }
  submit(peer, {.header = {.kind = PacketKind::cancel_reply,
                           .token = header.token,
                           .word = message != nullptr ? 1U : 0U}});
}

template <Fabric F>
void Engine<F>::on_cancel_reply(const PacketHeader& header) {
  RequestState& send = requests_[header.token];
  POLLAB_INVARIANT(send.cancelling);
  send.cancelling = false;
  settle(send.envelope.peer, Reason::cancel_reply);
  if (header.word == 0) return announce_if_complete(send);
  send.status.outcome = Status::Outcome::cancelled;
  finish(send);
}

}  // namespace pollab
