#include "pollab/backends/device/adapter/adapters.hpp"

#include <fmt/format.h>

#include <cassert>

#include "pollab/backends/device/adapter/identity.hpp"
#include "pollab/backends/device/adapter/ledger.hpp"
#include "pollab/backends/device/adapter/transport.hpp"

namespace pollab::device {

struct Adapters::State {
  /// A rank runs ahead of the simulator, so each of its requests waits here for its date.
  struct Pending final : sim::EventTarget {
    void on_event(Picoseconds now) override { state->carry_out(*this, now); }
    void prefetch() const override {}

    State* state = nullptr;
    Rank rank = 0;
    RequestBody body;
    std::vector<std::byte> data;
  };

  explicit State(const Setup& setup)
      : kernel(setup.kernel),
        hardware(setup.platform.hardware),
        kind(adapter_for(hardware, setup.conditions)),
        subnet(kind, setup.layout, setup.hosts, setup.ranks),
        transport(setup, subnet),
        ledgers(static_cast<std::size_t>(setup.ranks)),
        requests_taken(static_cast<std::size_t>(setup.ranks)),
        pairs_by_lid(static_cast<std::size_t>(setup.layout.adapters()) + 1) {}

  void schedule(Rank rank, Picoseconds date, const RequestBody& body, ConstBytes data);
  void carry_out(Pending& request, Picoseconds now);
  void change_pair(Port& port, const PairSettings& settings, Picoseconds now);

  sim::Kernel& kernel;
  const Hardware& hardware;
  AdapterSpec kind;
  Subnet subnet;
  Transport transport;
  std::vector<Ledger> ledgers;
  std::vector<std::uint64_t> requests_taken;
  std::vector<std::uint64_t> pairs_by_lid;
  Pool<Pending> pending;
};

void Adapters::State::schedule(Rank rank, Picoseconds date, const RequestBody& body,
                               ConstBytes data) {
  Pending& request = pending.take();
  request.state = this;
  request.rank = rank;
  request.body = body;
  request.data.assign(data.begin(), data.end());
  // Half of a rank's orders are its messages', so that no two events tie.
  const std::uint64_t serial =
      sim::Event::first_packet_order / 2 + requests_taken[static_cast<std::size_t>(rank)]++;
  kernel.schedule({date, sim::Parcel::order_of(rank, serial), &request});
}

void Adapters::State::carry_out(Pending& request, Picoseconds now) {
  Port& port = subnet.port(request.rank);
  const RequestBody& body = request.body;
  if (const auto* posting = std::get_if<Posting>(&body)) {
    transport.post(port, *posting, request.data, now);
  } else if (const auto* receives = std::get_if<Receives>(&body)) {
    port.receives(receives->queue).add(*receives);
  } else if (const auto* answer = std::get_if<Answer>(&body)) {
    transport.answer(*answer, request.data, now);
  } else if (const auto* region = std::get_if<Region>(&body)) {
    port.update(*region);
  } else if (const auto* outage = std::get_if<Outage>(&body)) {
    subnet.take_down(port.lid(), now + transport.lookahead(), outage->duration);
  } else {
    change_pair(port, std::get<PairSettings>(body), now);
  }
  pending.give_back(request);
}

void Adapters::State::change_pair(Port& port, const PairSettings& settings, Picoseconds now) {
  Pair& pair = port.pair_at(settings.id.index);
  const bool is_new_life = settings.id != pair.settings.id;
  const bool is_error = settings.state == IBV_QPS_ERR;
  if (is_new_life || is_error || !settings.exists) transport.abandon(pair);
  if (is_new_life) pair = {};
  if (is_error && pair.can_receive()) port.land_last_outcome(pair, now + transport.lookahead());
  pair.settings = settings;
}

Adapters::Adapters(const Setup& setup) : state_(std::make_unique<State>(setup)) {}

Adapters::~Adapters() = default;

Picoseconds Adapters::lookahead() const {
  return state_->transport.lookahead();
}

void Adapters::write_files(const std::filesystem::path& overlay_folder) const {
  write_device_files(state_->kind, overlay_folder);
}

void Adapters::begin_turn(Rank rank) {
  const Port& port = state_->subnet.port(rank);
  port.channel().neighbours_pairs =
      state_->pairs_by_lid[port.lid()] - state_->ledgers[static_cast<std::size_t>(rank)].pairs();
}

void Adapters::take_requests(Rank rank, [[maybe_unused]] Picoseconds now) {
  Port& port = state_->subnet.port(rank);
  Ledger& ledger = state_->ledgers[static_cast<std::size_t>(rank)];
  state_->pairs_by_lid[port.lid()] -= ledger.pairs();
  drain<RequestBody>(port.channel().requests, [&](const auto& record, ConstBytes data) {
    assert(record.date >= now);
    ledger.enter(record.body, port.counts);
    state_->schedule(rank, record.date, record.body, data);
  });
  state_->pairs_by_lid[port.lid()] += ledger.pairs();
}

void Adapters::close(Rank rank) {
  Port& port = state_->subnet.port(rank);
  port.is_closed = true;
  state_->pairs_by_lid[port.lid()] -= state_->ledgers[static_cast<std::size_t>(rank)].pairs();
  for (const auto& [ticket, message] : state_->transport.questions()) {
    if (message->to == rank)
      state_->schedule(rank, message->asked_at, Answer{ticket, IBV_WC_RETRY_EXC_ERR}, {});
  }
}

Traffic Adapters::traffic(Rank rank) const {
  const Port& port = state_->subnet.port(rank);
  Traffic traffic{port.counts, state_->ledgers[static_cast<std::size_t>(rank)].footprint(
                                   state_->hardware.queue_pair_bytes)};
  traffic.packets.interrupts = port.channel().interrupts;
  return traffic;
}

Picoseconds Adapters::last_delivery() const {
  return state_->transport.last_delivery();
}

std::string Adapters::describe_stuck(Rank rank) const {
  std::string lines;
  for (const Pair& pair : state_->subnet.port(rank).pairs()) {
    if (pair.held.empty()) continue;
    const Message& message = Message::of(pair.held.front());
    const PairAddress target = message.posting.destination;
    const std::optional<Rank> owner = state_->subnet.owner_of(target);
    lines += fmt::format(
        "queue pair {:#x} is retrying {} bytes for queue pair {:#x} of {}, which {}\n",
        message.source.number, message.posting.access.range.bytes, target.number,
        owner ? fmt::format("rank {}", *owner) : fmt::format("the unknown LID {}", target.lid),
        message.silences > 0 ? "does not answer" : "has no receive posted");
  }
  return lines;
}

}  // namespace pollab::device
