// The engine's record of a send, a receive, a one-sided access or an operation.
#pragma once

#include <memory>
#include <optional>

#include "pollab/engine/access.hpp"
#include "pollab/engine/endpoint.hpp"
#include "pollab/engine/polling/strategy.hpp"

namespace pollab {

struct Registration;

/// A place in one of the matcher's queues.
template <class T>
struct QueueLinks {
  T* previous = nullptr;
  T* next = nullptr;
};

struct RequestState {
  enum class Kind : std::uint8_t { send, receive, operation, access };
  enum class Stage : std::uint8_t {
    free,
    queued,        ///< A send whose first packet has not left.
    unmatched,     ///< A posted receive, or a send that waits to hear of its match.
    transferring,  ///< A matched rendezvous, or an access or operation under way.
    done,
  };

  /// How packets name this request.
  std::uint32_t token = 0;
  Kind kind = Kind::send;
  Stage stage = Stage::free;
  std::uint8_t flags = 0;  ///< Those of the message's header.
  bool detached = false;
  bool awaited = false;     ///< The strategy has been told, with Reason::awaited.
  bool cancelling = false;  ///< The peer has yet to answer a cancel.

  /// What the strategy has been told to expect on this request's behalf, and from whom.
  std::optional<Reason> expecting;
  Rank expected_peer = 0;

  Envelope envelope;
  /// A send never writes to it.
  Bytes buffer;
  Status status;

  std::uint32_t sequence = 0;    ///< Of a send's first packet, by which a cancel names it.
  std::uint32_t peer_token = 0;  ///< Of the send that a rendezvous receive has matched.
  std::size_t copied_bytes = 0;  ///< How far a rendezvous by copying has come.
  Registration* registration = nullptr;

  std::uint64_t posting_order = 0;
  QueueLinks<RequestState> posted_links;

  std::unique_ptr<Operation> operation;
  RequestState* child = nullptr;   ///< What this operation waits for.
  RequestState* parent = nullptr;  ///< The operation that waits for this.

  std::unique_ptr<AccessState> access;  ///< Kept for reuse, whatever the kind.

  [[nodiscard]] WindowAt target() const { return {envelope.peer, envelope.context}; }
  [[nodiscard]] bool is_complete() const { return stage == Stage::done && !cancelling; }
};

}  // namespace pollab
