#include "pollab/backends/device/adapter/responder.hpp"

#include <algorithm>

#include "pollab/backends/device/adapter/timers.hpp"
#include "pollab/simmodels/cluster/adapter_delays.hpp"

namespace pollab::device {
namespace {

/// Two limited members of a partition cannot talk.
bool partitions_match(std::uint16_t one, std::uint16_t other) {
  return ((one ^ other) & ~full_member) == 0 && ((one | other) & full_member) != 0;
}

}  // namespace

Responder::Responder(Port& port, const Hardware& hardware, Message& message, Picoseconds visible_at)
    : port_(port),
      hardware_(hardware),
      message_(message),
      posting_(message.posting),
      pair_(port.find(message.posting.destination)),
      visible_at_(visible_at) {}

Verdict Responder::respond() {
  if (!is_listening()) return {Verdict::Kind::ignored};
  const Verdict verdict = posting_.is_send() ? take_send() : take_access();
  if (verdict.kind == Verdict::Kind::accepted) ++pair_->accepted;
  return verdict;
}

bool Responder::is_listening() const {
  constexpr std::uint32_t sequence_mask = 0xffffff;
  if (pair_ == nullptr || !pair_->can_receive()) return false;
  const PairSettings& settings = pair_->settings;
  if (settings.is_datagram != message_.is_datagram) return false;
  if (!partitions_match(settings.partition, message_.partition)) return false;
  if (settings.is_datagram) return posting_.datagram_key == settings.datagram_key;
  const std::uint32_t expected = settings.first_expected + pair_->accepted;
  return settings.peer == message_.source &&
         ((message_.sequence_number - expected) & sequence_mask) == 0;
}

Verdict Responder::take_send() {
  const std::optional<Receives> receive = port_.receives(pair_->settings.receive_queue).take();
  if (!receive) return not_ready();

  const std::size_t bytes = message_.data.size() + (message_.is_datagram ? global_header_bytes : 0);
  const bool fits = bytes <= receive->capacity_bytes;
  if (fits && receive->has_valid_keys) {
    land_arrival(IBV_WC_SUCCESS);
    return {Verdict::Kind::accepted};
  }
  // The failed receive tells the rank, so there is no event.
  land_arrival(fits ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
  pair_->has_failed = true;
  return {Verdict::Kind::refused, fits ? IBV_WC_REM_OP_ERR : IBV_WC_REM_INV_REQ_ERR};
}

Verdict Responder::take_access() {
  const RemoteAccess& access = posting_.access;
  const PairSettings& settings = pair_->settings;
  const bool is_misaligned = access.is_atomic() && access.range.address % 8 != 0;
  if ((settings.rights & access.rights_needed()) == 0 || is_misaligned)
    return refuse(IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR);
  if (!port_.permits(access, settings.domain))
    return refuse(IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR);
  if (posting_.has_immediate() && !port_.receives(settings.receive_queue).take())
    return not_ready();

  const Picoseconds due = pair_->last_landing = std::max(pair_->last_landing, visible_at_);
  if (access.returns_data()) {
    message_.asked_at = due;
    port_.land(due, Question{message_.order, settings.domain, access});
  } else if (!message_.data.empty()) {
    land_write();
  }
  if (posting_.has_immediate()) land_arrival(IBV_WC_SUCCESS);
  return {Verdict::Kind::accepted};
}

void Responder::land_write() {
  const KeyedRange& whole = posting_.access.range;
  const auto land_part = [&](std::uint32_t begin, std::uint32_t end) {
    const KeyedRange part{whole.address + begin, end - begin, whole.key};
    port_.land(pair_->last_landing, Write{pair_->settings.id, message_.from, part},
               ConstBytes{message_.data}.subspan(begin, part.bytes));
  };
  constexpr std::uint32_t word_bytes = 8;
  if (!port_.channel().adapter.quirks.unordered || whole.bytes <= word_bytes)
    return land_part(0, whole.bytes);

  // Readers trust the first bytes or the last, so the middle third comes late.
  const std::uint32_t words = (whole.bytes + word_bytes - 1) / word_bytes;
  const std::uint32_t late_begin = words / 3 * word_bytes;
  const std::uint32_t late_end = 2 * words / 3 * word_bytes;
  if (late_begin > 0) land_part(0, late_begin);
  land_part(late_end, whole.bytes);
  pair_->last_landing = std::max(pair_->last_landing, visible_at_ + hardware_.pcie_latency);
  land_part(late_begin, late_end);
}

void Responder::land_arrival(ibv_wc_status status) {
  const bool is_write = !posting_.is_send();
  PostedReceives& queue = port_.receives(pair_->settings.receive_queue);
  const Picoseconds due = std::max({visible_at_ + sim::receive_delay(hardware_, is_write),
                                    pair_->last_landing, queue.last_landing});
  queue.last_landing = due;
  if (!is_write) pair_->last_landing = due;

  const bool succeeds = status == IBV_WC_SUCCESS;
  if (!succeeds) port_.land_last_outcome(*pair_, due);
  port_.land(due,
             Arrival{.pair = pair_->settings.id,
                     .queue = pair_->settings.receive_queue,
                     .status = status,
                     .from = message_.from,
                     .source = message_.source,
                     .bytes = posting_.access.range.bytes,
                     .immediate = posting_.immediate,
                     .is_write = is_write,
                     .has_immediate = posting_.has_immediate(),
                     .is_solicited = posting_.is_solicited,
                     .has_global_header = posting_.has_global_header},
             succeeds && !is_write ? ConstBytes{message_.data} : ConstBytes{});
}

Verdict Responder::refuse(ibv_wc_status status, ibv_event_type event) {
  pair_->has_failed = true;
  const Picoseconds due = std::max({visible_at_, pair_->last_landing,
                                    port_.receives(pair_->settings.receive_queue).last_landing});
  port_.land_last_outcome(*pair_, due);
  port_.land(due, Breakage{pair_->settings.id, event});
  return {Verdict::Kind::refused, status};
}

Verdict Responder::not_ready() const {
  return {.kind = Verdict::Kind::not_ready,
          .pause = not_ready_pause(pair_->settings.not_ready_timer)};
}

}  // namespace pollab::device
