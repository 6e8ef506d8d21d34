#include <fmt/format.h>

#include "pollab/tools/check/program.hpp"

namespace pollab::check {
namespace {

std::string envelope_text(const char* direction, Envelope envelope) {
  std::string text = envelope.peer == any_source ? fmt::format("{} any", direction)
                                                 : fmt::format("{} {}", direction, envelope.peer);
  text += envelope.tag == any_tag ? ", any tag" : fmt::format(", tag {}", envelope.tag);
  if (envelope.context != 0) text += fmt::format(", context {}", envelope.context);
  return text;
}

std::string repeated(std::size_t times, const std::string& call) {
  return times == 1 ? call : fmt::format("{} times: {}", times, call);
}

std::string cancel_text(std::size_t requests, const std::string& name) {
  return fmt::format("; cancel and wait for {}{}, and start it again if cancelled",
                     requests > 1 ? "the last of " : "", name);
}

std::string send_text(const Exchange& exchange, const std::string& name) {
  const char* signal = !exchange.signal ? "" : *exchange.signal ? ", signal" : ", no signal";
  const std::string call =
      fmt::format("{} = {}({}, {} bytes{})", name, exchange.synchronous ? "issend" : "isend",
                  envelope_text("to", {exchange.destination, exchange.tag, exchange.context}),
                  exchange.bytes, signal);
  return repeated(exchange.count, call) +
         (exchange.cancels_send ? cancel_text(exchange.count, name) : "");
}

std::string receive_text(const Exchange& exchange, const std::string& name) {
  const std::string pattern = envelope_text("from", exchange.pattern());
  std::string call;
  if (exchange.probe != ProbeStyle::none) {
    call = fmt::format("{}{}probe({}); ", exchange.probe == ProbeStyle::loop ? "loop on i" : "",
                       exchange.claims ? "m" : "", pattern);
  }
  call += fmt::format("{} = irecv({}, {} bytes)", name, call.empty() ? pattern : "that message",
                      exchange.receive_bytes());
  return repeated(exchange.receive_count(), call) +
         (exchange.cancels_receive ? cancel_text(exchange.receive_count(), name) : "");
}

std::string wait_text(WaitStyle style, const std::string& name) {
  constexpr const char* calls[] = {"wait", "loop on wait_any", "loop on test", "request_free"};
  return fmt::format("{}({})", calls[static_cast<std::size_t>(style)], name);
}

std::string epoch_text(const Epoch& epoch) {
  std::vector<std::string> calls;
  if (epoch.lock) {
    calls.push_back(fmt::format("lock({}, {})", epoch.target,
                                epoch.lock == LockMode::shared ? "shared" : "exclusive"));
  }
  const std::string sized = fmt::format("({}, {} bytes)", epoch.target, epoch.bytes);
  const std::string plain = fmt::format("({})", epoch.target);
  if (epoch.gets) calls.push_back(repeated(epoch.count, "get" + sized) + "; flush" + plain);
  if (epoch.puts) calls.push_back(repeated(epoch.count, "put" + sized));
  std::vector<std::string> round;
  if (epoch.accumulates) round.push_back("accumulate" + sized);
  if (epoch.asks) round.push_back("get_accumulate" + sized);
  if (epoch.adds) round.push_back("fetch_add" + plain);
  if (epoch.swaps) round.push_back("loop on compare_swap" + plain);
  if (!round.empty())
    calls.push_back(repeated(epoch.count, fmt::to_string(fmt::join(round, ", "))));
  calls.push_back((epoch.lock ? "unlock" : "flush") + plain);
  return fmt::format("{}{}", fmt::join(calls, "; "), epoch.tests ? ", each in a loop on test" : "");
}

std::string step_text(const Step& step, const Program& program) {
  if (step.kind == Step::Kind::epoch) return epoch_text(program.epochs[step.exchange]);
  const Exchange& exchange = program.exchanges[step.exchange];
  const std::string send = fmt::format("s{}", step.exchange + 1);
  const std::string receive = fmt::format("r{}", step.exchange + 1);
  switch (step.kind) {
    case Step::Kind::send:
      return send_text(exchange, send);
    case Step::Kind::receive:
      return receive_text(exchange, receive);
    case Step::Kind::finish_send:
      return wait_text(exchange.send_wait, send);
    case Step::Kind::finish_receive:
      return wait_text(exchange.receive_wait, receive);
    case Step::Kind::compute:
    case Step::Kind::epoch:
      break;
  }
  return "compute()";
}

}  // namespace

std::string listing(const Program& program) {
  std::string text;
  if (!program.epochs.empty()) {
    text = fmt::format("A window is open from the start{}.\n",
                       program.adapter_atomics ? ", with atomics by the adapter" : "");
  }
  bool some_idle = false;
  for (Rank rank = 0; rank < program.ranks; ++rank) {
    if (program.is_idle(rank)) {
      some_idle = true;
      continue;
    }
    std::string margin = fmt::format("rank {}: ", rank);
    for (const Step& step : program.steps) {
      if (step.rank != rank) continue;
      text += margin + step_text(step, program) + '\n';
      margin.assign(margin.size(), ' ');
    }
    text += margin + "finalize()\n";
  }
  if (some_idle) {
    text += fmt::format("{} of the {} ranks: finalize()\n", text.empty() ? "each" : "the rest",
                        program.ranks);
  }
  return text;
}

}  // namespace pollab::check
