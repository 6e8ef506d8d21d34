#include "pollab/backends/verbs/connector.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::chrono::milliseconds first_repeat{20};
constexpr std::chrono::milliseconds slowest_repeat{1000};
// Long, since thousands of ranks may ask one at once.
constexpr std::chrono::seconds connection_timeout{60};

constexpr const char* address_record = "verbs.address";

PortAddress address_of_first_rank(launch::Bootstrap& bootstrap, const Device& device) {
  if (bootstrap.rank() != 0) return bootstrap.look_up_value<PortAddress>(0, address_record);
  return address_of_port(device);
}

PortAddress agree_with(const PortAddress& first, Device& device, const VerbsConfig& config) {
  const PortAddress own = address_of_port(device);
  if (first.link_layer != own.link_layer || first.addressing != own.addressing) {
    throw InputError{fmt::format(
        "{} is not the kind of port or GID that rank 0 chose: set verbs.device and verbs.gid_index "
        "to values that suit every node",
        describe(device.choice()))};
  }
  device.join_partition(config, first.partition_key);
  return address_of_port(device);
}

void check_membership(const PortAddress& own, const PortAddress& theirs, Rank peer) {
  if (((own.partition_key | theirs.partition_key) & full_member) != 0) return;
  throw InputError{fmt::format(
      "this port and that of rank {} are both limited members of partition {:#06x}, and cannot "
      "reach each other: set verbs.pkey_index to another, or ask for full membership",
      peer, own.partition_key)};
}

}  // namespace

Connector::Connector(launch::Bootstrap& bootstrap, Device& device, const VerbsConfig& config,
                     const PairFactory& factory, Needs needs)
    : bootstrap_(bootstrap),
      device_(device),
      framing_(config.ring_framing),
      factory_(factory),
      needs_(needs),
      first_(address_of_first_rank(bootstrap, device)),
      own_(agree_with(first_, device, config)),
      mailbox_(device, config, own_.nonce) {
  own_.datagram_queue_pair = mailbox_.number();
  bootstrap_.publish_value(address_record, own_);
  // It is no reason to refuse the job, whose ranks may each talk to a few.
  if (const std::string shortage = shortage_of_pairs(); bootstrap.rank() == 0 && !shortage.empty())
    bootstrap.note(shortage + ".");
}

std::string Connector::shortage_of_pairs() const {
  const std::size_t pairs = needs_.ranks_on_node * (needs_.peers + 1);
  if (pairs <= static_cast<std::size_t>(device_.limits().max_qp)) return "";
  return fmt::format(
      "if every rank talks to every other, a node needs {} queue pairs, and {} has {} (max_qp): "
      "such a job needs fewer ranks on a node, or fewer peers, as with engine.alltoall = \"bruck\"",
      pairs, device_.choice().port.device, device_.limits().max_qp);
}

template <class Step>
auto Connector::explaining(Rank peer, Step step) {
  try {
    return step();
  } catch (const std::system_error& error) {
    const std::string failure =
        fmt::format("connecting to rank {} failed ({})", peer, error.what());
    const std::string shortage = shortage_of_pairs();
    if (!shortage.empty() && std::string_view{error.what()}.starts_with("ibv_create_qp"))
      throw InputError{fmt::format("{}; {}", failure, shortage)};
    check_for_lack_of_memory(error, needs_.locked_bytes);
    const bool is_unreachable =
        error.code() == std::errc::timed_out || error.code() == std::errc::network_unreachable;
    throw RunError{fmt::format(
        "{}{}{}", failure, device_.trouble(),
        is_unreachable
            ? fmt::format("; check that it can be reached from {}, or set verbs.device and "
                          "verbs.gid_index",
                          describe(device_.choice()))
            : "")};
  }
}

void Connector::start_answering(Welcome welcome) {
  welcome_ = std::move(welcome);
  thread_.emplace(mailbox_.descriptor(), [this] {
    try {
      take_greetings();
    } catch (const std::exception& error) {
      bootstrap_.fail(error);
    }
    return std::nullopt;
  });
}

Route Connector::connect(Rank peer) {
  return explaining(peer, [&] { return ask_until_answered(peer); });
}

PortAddress Connector::address_of(Rank peer) {
  {
    const std::lock_guard lock{mutex_};
    const auto known = pairings_.find(peer);
    if (known != pairings_.end() && known->second.address) return *known->second.address;
  }
  return bootstrap_.look_up_value<PortAddress>(peer, address_record);
}

Route Connector::ask_until_answered(Rank peer) {
  const PortAddress address = address_of(peer);
  check_membership(own_, address, peer);
  std::unique_lock lock{mutex_};
  const Pairing& pairing = pairing_with(peer);
  const auto deadline = std::chrono::steady_clock::now() + connection_timeout;
  for (auto pause = first_repeat; std::chrono::steady_clock::now() < deadline;
       pause = std::min(pause * 2, slowest_repeat)) {
    mailbox_.send(address,
                  {.from = bootstrap_.rank(), .address = own_, .queue_pair = pairing.pair->qp_num});
    answered_.wait_for(lock, pause, [&] { return pairing.answer.has_value(); });
    if (pairing.answer)
      return {pairing.pair.get(), *pairing.answer, own_.has_atomics && address.has_atomics};
    // This wait ends by itself, with the cause. A real rank's monitor does not take it for a hang,
    // and nor must the simulated device.
    if (const launch::Meter* meter = bootstrap_.meter())
      meter->spend(launch::TimeUse::computing, Picoseconds{0});
  }
  throw RunError{fmt::format(
      "rank {} did not answer within {} s through {}{}: check that verbs.device and "
      "verbs.gid_index choose the same network on both nodes, and that it carries datagrams",
      peer, connection_timeout.count(), describe(device_.choice()), device_.trouble())};
}

std::size_t Connector::queue_pairs() {
  const std::lock_guard lock{mutex_};
  return pairings_.size();
}

void Connector::take_greetings() {
  const std::lock_guard lock{mutex_};
  for (const Greeting& greeting : mailbox_.take_all())
    explaining(greeting.from, [&] { take(greeting); });
}

void Connector::take(const Greeting& greeting) {
  const Rank peer = greeting.from;
  if (peer < 0 || peer >= bootstrap_.size()) return;
  Pairing& pairing = pairing_with(peer);
  ibv_qp* pair = pairing.pair.get();
  if (!std::exchange(pairing.address, greeting.address))
    factory_.connect(pair, own_, greeting.address, greeting.queue_pair);

  if (greeting.is_answer) {
    pairing.answer = greeting;
    answered_.notify_all();
    return;
  }
  Greeting answer{.from = bootstrap_.rank(),
                  .address = own_,
                  .queue_pair = pair->qp_num,
                  .is_answer = true,
                  .frame_check = frame_check_for(pair, framing_)};
  welcome_(peer, answer);
  mailbox_.send(greeting.address, answer);
}

Connector::Pairing& Connector::pairing_with(Rank peer) {
  Pairing& pairing = pairings_[peer];
  if (!pairing.pair) pairing.pair = factory_.make();
  return pairing;
}

}  // namespace pollab::verbs
