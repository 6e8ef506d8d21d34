#include "pollab/backends/verbs/connector.hpp"

#include <fmt/format.h>

#include <utility>

#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::chrono::milliseconds first_repeat{20};
constexpr std::chrono::milliseconds slowest_repeat{1000};
// Long, since thousands of ranks may ask one at once.
constexpr std::chrono::seconds connection_timeout{60};

/// Runs `step`, and explains a refusal by the device.
template <class Step>
auto explaining(std::uint64_t needed_bytes, Step step) {
  try {
    return step();
  } catch (const std::system_error& error) {
    throw_setup_error(error, needed_bytes);
  }
}

}  // namespace

Connector::Connector(launch::Bootstrap& bootstrap, const Device& device, const VerbsConfig& config,
                     const PairFactory& factory, std::uint64_t needed_bytes)
    : bootstrap_(bootstrap),
      device_(device),
      framing_(config.ring_framing),
      factory_(factory),
      needed_bytes_(needed_bytes),
      own_(address_of_port(device)),
      mailbox_(device, config, own_.nonce) {
  exchange_addresses();
}

void Connector::start_answering(Welcome welcome) {
  welcome_ = std::move(welcome);
  thread_.emplace(mailbox_.descriptor(), [this] {
    try {
      explaining(needed_bytes_, [this] { take_greetings(); });
    } catch (const std::exception& error) {
      bootstrap_.fail(error);
    }
  });
}

void Connector::exchange_addresses() {
  own_.datagram_queue_pair = mailbox_.number();
  addresses_ = bootstrap_.allgather_values(own_);
  if (addresses_[0].link_layer == own_.link_layer && addresses_[0].by_gid == own_.by_gid) return;
  throw InputError{fmt::format(
      "{} is not the kind of port that rank 0 chose: set verbs.device and verbs.gid_index to "
      "values that suit every node",
      describe(device_.choice()))};
}

Route Connector::connect(Rank peer) {
  return explaining(needed_bytes_, [&] { return ask_until_answered(peer); });
}

Route Connector::ask_until_answered(Rank peer) {
  std::unique_lock lock{mutex_};
  const Pairing& pairing = pairing_with(peer);
  const auto deadline = std::chrono::steady_clock::now() + connection_timeout;
  for (auto pause = first_repeat; std::chrono::steady_clock::now() < deadline;
       pause = std::min(pause * 2, slowest_repeat)) {
    mailbox_.send(peer, addresses_[peer],
                  {.from = bootstrap_.rank(), .queue_pair = pairing.pair->qp_num});
    answered_.wait_for(lock, pause, [&] { return pairing.answer.has_value(); });
    if (pairing.answer) return {pairing.pair.get(), *pairing.answer};
  }
  throw RunError{fmt::format(
      "rank {} did not answer within {} s through {}: check that verbs.device and verbs.gid_index "
      "choose the same network on both nodes",
      peer, connection_timeout.count(), describe(device_.choice()))};
}

std::size_t Connector::queue_pairs() {
  const std::lock_guard lock{mutex_};
  return pairings_.size();
}

void Connector::take_greetings() {
  const std::lock_guard lock{mutex_};
  for (const Greeting& greeting : mailbox_.take_all()) take(greeting);
}

void Connector::take(const Greeting& greeting) {
  const Rank peer = greeting.from;
  if (peer < 0 || peer >= bootstrap_.size()) return;
  Pairing& pairing = pairing_with(peer);
  ibv_qp* pair = pairing.pair.get();
  if (!std::exchange(pairing.ready, true))
    factory_.connect(pair, own_, addresses_[peer], greeting.queue_pair);

  if (greeting.is_answer) {
    pairing.answer = greeting;
    answered_.notify_all();
    return;
  }
  Greeting answer{.from = bootstrap_.rank(),
                  .queue_pair = pair->qp_num,
                  .is_answer = true,
                  .frame_check = frame_check_for(pair, framing_)};
  welcome_(peer, answer);
  mailbox_.send(peer, addresses_[peer], answer);
}

Connector::Pairing& Connector::pairing_with(Rank peer) {
  Pairing& pairing = pairings_[peer];
  if (!pairing.pair) pairing.pair = factory_.make();
  return pairing;
}

}  // namespace pollab::verbs
