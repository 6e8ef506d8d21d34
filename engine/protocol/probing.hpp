// Looking for a message without receiving it.
#pragma once

#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
std::optional<Status> Engine<F>::iprobe(Envelope from, Message* claim) {
  check_envelope(from, true);
  UnexpectedMessage* message =
      config_.probe_progress == ProbeProgress::on_miss ? search_unexpected(from) : nullptr;
  if (message == nullptr) {
    poll_for_probe(from.peer);
    message = search_unexpected(from);
  }
  if (message != nullptr) return report_probe(*message, claim);
  ++counters_.missed_probes;
  probing_for_ = from;
  note_return();
  return std::nullopt;
}

template <Fabric F>
Status Engine<F>::probe(Envelope from, Message* claim) {
  check_envelope(from, true);
  if (config_.probe_progress == ProbeProgress::always) poll_for_probe(from.peer);
  UnexpectedMessage* message = search_unexpected(from);
  if (message == nullptr) {
    probing_for_ = from;
    expect(from.peer, Reason::probe);
    for (; message == nullptr; message = search_unexpected(from)) {
      wait_until([this, seen = unexpected_.arrivals()] { return unexpected_.arrivals() != seen; });
    }
    settle(from.peer, Reason::probe);
  }
  return report_probe(*message, claim);
}

template <Fabric F>
UnexpectedMessage* Engine<F>::search_unexpected(Envelope from) {
  UnexpectedMessage* const message = unexpected_.find(from);
  charge_search(unexpected_, message);
  return message;
}

template <Fabric F>
void Engine<F>::poll_for_probe(Rank source) {
  if (rules_.leaves_rings_unpolled && source != any_source) {
    // Read directly: a pass stops at its first hit, and busier rings might always come first.
    drain_ring(source);
    poll({.passes = 1});
    return;
  }
  expect(source, Reason::probe);
  poll({.passes = 1});
  settle(source, Reason::probe);
}

template <Fabric F>
Status Engine<F>::report_probe(UnexpectedMessage& message, Message* claim) {
  probing_for_.reset();
  if (claim != nullptr) {
    unexpected_.claim(message);
    *claim = &message;
  }
  note_return();
  return {.source = message.source,
          .tag = message.header.tag,
          .bytes = message_bytes(message.packet())};
}

}  // namespace pollab
