#include "pollab/backends/device/adapter/transport.hpp"

#include <algorithm>

#include "pollab/backends/device/adapter/timers.hpp"
#include "pollab/simmodels/cluster/adapter_delays.hpp"

namespace pollab::device {
namespace {

const char* arrow_name(const Message& message) {
  const Posting& posting = message.posting;
  if (posting.is_send()) return message.is_datagram ? "datagram" : "send";
  if (posting.access.is_write()) return "RDMA write";
  return posting.access.is_atomic() ? "atomic" : "RDMA read";
}

}  // namespace

Transport::Transport(const Adapters::Setup& setup, Subnet& subnet)
    : hardware_(setup.platform.hardware),
      seed_(scrambled(setup.seed)),
      trace_(setup.trace),
      subnet_(subnet),
      network_(setup.kernel, setup.topology, setup.platform, setup.layout, *this,
               sim::WithinNode::adapter, sim::Stepping::each_hop),
      posts_(static_cast<std::size_t>(setup.ranks)) {}

void Transport::post(Port& sender, const Posting& posting, std::vector<std::byte>& data,
                     Picoseconds now) {
  Pair* pair = sender.find(posting.pair);
  // The rank is about to learn of the failure, and will flush the request.
  if (pair == nullptr || !pair->can_send()) return;

  Message& message = messages_.take();
  message.posting = posting;
  message.data.swap(data);
  message.source = sender.address_of(*pair);
  message.is_datagram = pair->settings.is_datagram;
  message.partition = pair->settings.partition;
  message.sequence_number = pair->settings.first_sent + pair->sent;
  message.posted_at = now;

  message.from = sender.rank();
  // One for nobody goes round its own adapter, where nothing answers it either.
  message.to = subnet_.owner_of(posting.destination).value_or(message.from);
  message.order =
      sim::Parcel::order_of(message.from, posts_[static_cast<std::size_t>(message.from)]++);
  message.bytes = posting.access.returns_data() ? sim::read_request_bytes : message.data.size();
  message.is_user_memory = posting.timing == Posting::Timing::transfer && posting.access.is_write();
  message.opens_queue_pair = pair->sent++ == 0;

  // An inline packet does not overtake one whose data is still being fetched.
  sender.last_departure = std::max(sender.last_departure, now + delay_before_leaving(message));
  network_.send(message, sender.last_departure);
}

Picoseconds Transport::delay_before_leaving(const Message& message) const {
  // Enough to turn a close race, and on average about 1% of a small message's latency.
  const auto most_jitter = static_cast<std::uint64_t>(hardware_.pcie_latency.count() / 16);
  const Picoseconds jitter{scrambled(seed_ + message.order) % (most_jitter + 1)};
  const Picoseconds delay = jitter + network_.detour_of(message.from);
  switch (message.posting.timing) {
    case Posting::Timing::immediate:
      break;
    case Posting::Timing::fetched:
      return delay + hardware_.fetch_latency;
    case Posting::Timing::transfer:
      return delay + sim::transfer_delay(hardware_, message.posting.access.is_write());
  }
  return delay;
}

void Transport::on_arrival(sim::Parcel& parcel, Picoseconds now) {
  Message& message = Message::of(parcel);
  if (message.is_abandoned) return messages_.give_back(message);
  if (message.is_response) return deliver_answer(message, now);
  if (message.is_datagram) return deliver_datagram(message, now);

  Port& origin = subnet_.port(message.from);
  Pair* sender = origin.find(message.posting.pair);
  if (sender != nullptr && sender->can_send() && !origin.is_closed)
    return deliver_in_order(message, *sender, now);
  if (sender != nullptr) abandon(*sender);
  if (message.is_abandoned) return messages_.give_back(message);
  deliver_orphan(message, now);
}

// Nothing acknowledges a datagram. Its send completes when it is off the wire.
void Transport::deliver_datagram(Message& message, Picoseconds now) {
  Port& origin = subnet_.port(message.from);
  const ibv_wc_status fault = message.posting.fault;
  if (Pair* sender = origin.find(message.posting.pair)) {
    if (fault != IBV_WC_SUCCESS) sender->has_failed = true;
    sender->last_accepted_serial = std::max(sender->last_accepted_serial, message.posting.serial);
  }
  bool has_arrived = false;
  for (int copy = 0; copy < message.posting.copies; ++copy)
    has_arrived |= offer(message, now).kind == Verdict::Kind::accepted;
  if (!has_arrived) ++origin.counts.dropped_datagrams;
  finish(message, fault, std::max(now, message.tail) + lookahead());
}

// Everything waits behind a message that is being retried, and follows it at once.
void Transport::deliver_in_order(Message& message, Pair& sender, Picoseconds now) {
  const bool is_retry = !sender.held.empty() && &sender.held.front() == &message;
  if (!is_retry) sender.held.push(message);
  if (&sender.held.front() != &message) return;

  while (!sender.held.empty()) {
    Message& first = Message::of(sender.held.front());
    const Verdict verdict = offer_or_give_up(first, sender.settings, now);
    if (verdict.kind == Verdict::Kind::not_ready || verdict.kind == Verdict::Kind::ignored)
      return retry_later(first, sender.settings, verdict, now);

    sender.held.pop();
    if (verdict.kind == Verdict::Kind::accepted) {
      sender.last_accepted_serial = first.posting.serial;
      acknowledge(first, now);
      continue;
    }
    sender.has_failed = true;
    finish(first, verdict.status, acknowledged_at(first, now));
    while (!sender.held.empty()) messages_.give_back(Message::of(sender.held.pop()));
  }
}

// It had left before its queue pair stopped, so it has one chance, and its sender hears nothing.
void Transport::deliver_orphan(Message& message, Picoseconds now) {
  offer(message, now);
  messages_.give_back(message);
}

void Transport::abandon(Pair& pair) {
  if (pair.held.empty()) return;
  // An event points to the first.
  Message::of(pair.held.pop()).is_abandoned = true;
  while (!pair.held.empty()) messages_.give_back(Message::of(pair.held.pop()));
}

Verdict Transport::offer(Message& message, Picoseconds now) {
  if (message.posting.fault != IBV_WC_SUCCESS)
    return {Verdict::Kind::refused, message.posting.fault};
  if (subnet_.port(message.from).is_down(now) || subnet_.port(message.to).is_down(now))
    return {Verdict::Kind::ignored};
  const Picoseconds visible_at = network_.visible_at(message, now);
  const Verdict verdict =
      Responder{subnet_.port(message.to), hardware_, message, visible_at}.respond();
  if (verdict.kind == Verdict::Kind::accepted) {
    last_delivery_ = now;
    if (trace_ != nullptr) draw_arrow(message, visible_at);
  }
  return verdict;
}

Verdict Transport::offer_or_give_up(Message& message, const PairSettings& sender, Picoseconds now) {
  if (message.silences > sender.retries) return {Verdict::Kind::refused, IBV_WC_RETRY_EXC_ERR};
  const Verdict verdict = offer(message, now);
  if (verdict.kind == Verdict::Kind::not_ready && sender.not_ready_retries != retry_for_ever &&
      message.refusals == sender.not_ready_retries) {
    return {Verdict::Kind::refused, IBV_WC_RNR_RETRY_EXC_ERR};
  }
  return verdict;
}

void Transport::retry_later(Message& message, const PairSettings& sender, const Verdict& verdict,
                            Picoseconds now) {
  PacketCounts& counts = subnet_.port(message.from).counts;
  if (verdict.kind == Verdict::Kind::not_ready) {
    ++message.refusals;
    ++counts.receiver_not_ready;
    const Picoseconds round_trip = 2 * network_.wire_latency(message.from, message.to);
    return network_.offer_again(message, now + verdict.pause + round_trip);
  }
  const Picoseconds timeout = answer_timeout(sender.timeout);
  ++message.silences;
  if (timeout == never) return;
  if (message.silences <= sender.retries) ++counts.transport_retries;
  network_.offer_again(message, now + timeout);
}

void Transport::acknowledge(Message& message, Picoseconds now) {
  if (!message.posting.access.returns_data())
    return finish(message, IBV_WC_SUCCESS, acknowledged_at(message, now));
  message.earliest_answer = std::max(now, message.tail) + sim::read_turnaround(hardware_);
  questions_.emplace(message.order, &message);
}

// The way back is taken to be free of queues.
Picoseconds Transport::acknowledged_at(const Message& message, Picoseconds now) {
  return std::max(now, message.tail) + network_.acknowledgement_delay(message.to, message.from);
}

void Transport::finish(Message& message, ibv_wc_status status, Picoseconds due) {
  const Posting& posting = message.posting;
  if (posting.is_signalled || status != IBV_WC_SUCCESS)
    subnet_.port(message.from).land(due, Outcome{posting.pair, posting.serial, status});
  messages_.give_back(message);
}

void Transport::answer(const Answer& answer, std::vector<std::byte>& data, Picoseconds now) {
  const auto question = questions_.extract(answer.ticket);
  if (question.empty()) return;
  Message& message = *question.mapped();
  message.answer_status = answer.status;
  message.data.swap(data);

  std::swap(message.from, message.to);
  message.is_response = true;
  message.is_user_memory = message.posting.timing == Posting::Timing::transfer;
  message.opens_queue_pair = false;
  message.bytes = message.data.size();
  network_.send(message, std::max(now, message.earliest_answer));
}

void Transport::deliver_answer(Message& message, Picoseconds now) {
  last_delivery_ = now;
  const Posting& posting = message.posting;
  subnet_.port(message.to)
      .land(network_.visible_at(message, now),
            Outcome{posting.pair, posting.serial, message.answer_status, true}, message.data);
  messages_.give_back(message);
}

// It starts just inside the span of the post.
void Transport::draw_arrow(const Message& message, Picoseconds landed_at) const {
  if (!trace_->shows(message.from) || !trace_->shows(message.to)) return;
  const char* name = arrow_name(message);
  trace_->add_arrow({message.from}, sim::Trace::ArrowEnd::start, name, message.order,
                    message.posted_at - std::chrono::nanoseconds{1});
  trace_->add_arrow({message.to}, sim::Trace::ArrowEnd::finish, name, message.order, landed_at);
}

}  // namespace pollab::device
