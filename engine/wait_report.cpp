#include "pollab/engine/wait_report.hpp"

#include <algorithm>

namespace pollab {
namespace {

using Stage = RequestState::Stage;

std::string rank_name(Rank rank) {
  return rank == any_source ? "any rank" : "rank " + std::to_string(rank);
}

std::string envelope_name(Envelope envelope, const char* direction) {
  return (envelope.tag == any_tag ? "any tag" : "tag " + std::to_string(envelope.tag)) + direction +
         rank_name(envelope.peer) +
         (envelope.context == 0 ? "" : " in context " + std::to_string(envelope.context));
}

const char* what_is_missing(const RequestState& request) {
  if (request.cancelling) return "its cancel has not been answered";
  if (request.stage == Stage::queued) return "it is still queued";
  if (request.stage == Stage::transferring) return "it is matched, but its data has not all moved";
  if (request.kind == RequestState::Kind::receive) return "no message has matched it";
  return "no answer from the receiver has been read";
}

const char* access_name(PacketKind kind) {
  switch (kind) {
    case PacketKind::window_put:
      return "a put to";
    case PacketKind::window_get:
      return "a get from";
    case PacketKind::window_update:
      return "an atomic update of";
    case PacketKind::window_flush:
      return "a flush of";
    case PacketKind::window_lock:
      return "the lock of";
    case PacketKind::window_unlock:
      return "an unlock of";
    case PacketKind::window_answer:
      return "an answer about";
    default:
      return "a served access to";
  }
}

std::string request_name(const RequestState& request) {
  if (request.kind == RequestState::Kind::access) {
    return "request " + std::to_string(request.token) + ", " + access_name(request.access->kind) +
           " window " + std::to_string(request.target().window) + " at " +
           rank_name(request.target().rank) +
           (request.expecting ? ": no answer has been read" : ": it is under way");
  }
  const bool synchronous = (request.flags & packet_flag::synchronous) != 0;
  const std::string what = request.kind == RequestState::Kind::receive
                               ? "a receive of " + envelope_name(request.envelope, " from ")
                               : (synchronous ? "a synchronous send of " : "a send of ") +
                                     envelope_name(request.envelope, " to ");
  return "request " + std::to_string(request.token) + ", " + what + ": " + what_is_missing(request);
}

bool is_pending_transfer(const RequestState& request) {
  return request.kind != RequestState::Kind::operation && request.stage != Stage::free &&
         !request.is_complete();
}

bool is_probed(const Schedule& schedule, Rank peer) {
  return std::any_of(schedule.segments.begin(), schedule.segments.end(),
                     [peer](const Segment& segment) {
                       return segment.source == Source::rings && segment.probe_count() > 0 &&
                              segment.members->contains(peer);
                     });
}

std::vector<std::string> contested_locks(const std::map<WindowId, OpenWindow>& windows) {
  std::vector<std::string> lines;
  for (const auto& [id, window] : windows) {
    if (window.lock.waiting().empty()) continue;
    lines.push_back("has given the lock of window " + std::to_string(id) + " to " +
                    rank_name(*window.lock.holders().begin()) + ", and " +
                    rank_name(window.lock.waiting().front().origin) + " is next");
  }
  return lines;
}

/// Adds the first few of one kind of line, since a rank may have thousands.
void add_some(std::string& text, const std::string& subject,
              const std::vector<std::string>& predicates) {
  constexpr std::size_t most_shown = 4;
  for (std::size_t shown = 0; shown < std::min(predicates.size(), most_shown); ++shown) {
    text += (text.empty() ? "" : "\n") + subject + " " + predicates[shown];
  }
  if (predicates.size() > most_shown)
    text += " (and " + std::to_string(predicates.size() - most_shown) + " more like it)";
}

}  // namespace

std::string WaitReport::text() const {
  std::vector<bool> is_awaited(requests.size());
  for (const RequestState* request : awaited) {
    while (request != nullptr && request->child != nullptr) request = request->child;
    if (request != nullptr) is_awaited[request->token] = true;
  }

  std::vector<std::string> waits;
  std::vector<std::string> pending;
  if (probe) waits.push_back("waits in a probe for " + envelope_name(*probe, " from "));
  for (const auto& request : requests) {
    if (!is_pending_transfer(*request)) continue;
    if (is_awaited[request->token]) {
      waits.push_back("waits for " + request_name(*request));
    } else {
      pending.push_back("has not finished " + request_name(*request));
    }
  }

  std::vector<std::string> stalls;
  for (const Rank peer : stalled_peers)
    stalls.push_back("has no credits for its ring at " + rank_name(peer));
  std::vector<std::string> unpolled;
  for (const Rank peer : occupied_rings) {
    if (!is_probed(*schedule, peer))
      unpolled.push_back("does not poll the ring from " + rank_name(peer) + ", which holds data");
  }

  std::vector<std::string> locks;
  if (windows != nullptr) locks = contested_locks(*windows);

  std::string text;
  for (const auto* lines : {&waits, &pending, &stalls, &locks, &unpolled})
    add_some(text, rank_name(rank), *lines);
  return text;
}

}  // namespace pollab
