// Applies what the adapter has sent, each at its time.
#include <algorithm>
#include <functional>
#include <tuple>

#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/paths.hpp"
#include "pollab/backends/device/libibverbs/queue_pair.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"

namespace pollab::device::ibverbs {
namespace {

struct Landing {
  Picoseconds due;
  std::uint64_t serial;
  LandingBody body;
  std::vector<std::byte> data;

  friend bool operator>(const Landing& left, const Landing& right) {
    return std::tie(left.due, left.serial) > std::tie(right.due, right.serial);
  }
};

/// A heap, with the earliest first.
std::vector<Landing>& pending_landings() {
  static auto& all = *new std::vector<Landing>;
  return all;
}

Picoseconds next_landing() {
  return pending_landings().empty() ? never : pending_landings().front().due;
}

QueuePair* live_pair(PairId id) {
  QueuePair* pair = QueuePair::find(id);
  return pair != nullptr && pair->is_live() ? pair : nullptr;
}

// The adapter judged each of these a moment ago. Since then the program may have destroyed the
// queue pair, or deregistered the memory.

void land(const Arrival& arrival, ConstBytes data, Picoseconds time) {
  if (QueuePair* pair = live_pair(arrival.pair)) return pair->receive(arrival, data, time);
  ReceiveQueue* queue = Objects::of_process().receive_queues[arrival.queue];
  if (queue != nullptr && queue->size() > 0) queue->renew_oldest(time);
}

void land(const Write& write, ConstBytes data, Picoseconds time) {
  QueuePair* pair = live_pair(write.pair);
  if (pair == nullptr) return;
  std::byte* target =
      Memory::of_process().find(write.range, pair->domain(), IBV_ACCESS_REMOTE_WRITE);
  if (target == nullptr) {
    pair->raise(IBV_EVENT_QP_ACCESS_ERR, time);
    return pair->fail(time);
  }
  std::memcpy(target, data.data(), data.size());
  pair->note_write(write, time);
}

void land(const Question& question, ConstBytes /*data*/, Picoseconds time) {
  const RemoteAccess& access = question.access;
  std::byte* target =
      Memory::of_process().find(access.range, question.domain, access.rights_needed());
  if (target == nullptr) {
    const bool is_empty = access.range.bytes == 0;
    tell_adapter(time, Answer{question.ticket, is_empty ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR});
    return;
  }
  const Bytes answer = tell_adapter(time, Answer{question.ticket}, access.range.bytes);
  std::memcpy(answer.data(), target, answer.size());
  if (!access.is_atomic()) return;

  std::uint64_t word = 0;
  std::memcpy(&word, target, sizeof word);
  if (access.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    word += access.compare_or_add;
  } else if (word == access.compare_or_add) {
    word = access.swap;
  }
  std::memcpy(target, &word, sizeof word);
}

void land(const Outcome& outcome, ConstBytes data, Picoseconds time) {
  QueuePair* pair = live_pair(outcome.pair);
  if (pair != nullptr && !pair->sends().take(outcome, data, time)) pair->fail(time);
}

void land(const Breakage& breakage, ConstBytes /*data*/, Picoseconds time) {
  QueuePair* pair = live_pair(breakage.pair);
  if (pair == nullptr) return;
  pair->raise(breakage.event, time);
  pair->fail(time);
}

void land(const PortChange& change, ConstBytes /*data*/, Picoseconds time) {
  change_port(change, time);
}

void apply_next_landing() {
  std::vector<Landing>& pending = pending_landings();
  std::ranges::pop_heap(pending, std::greater{});
  const Landing landing = std::move(pending.back());
  pending.pop_back();
  std::visit([&](const auto& body) { land(body, landing.data, landing.due); }, landing.body);
}

/// An adapter cannot see whether memory has been read, so this gives the latest few.
std::string describe_last_writes() {
  constexpr std::size_t most_lines = 3;
  std::vector<QueuePair::LandedWrite> writes;
  for (const QueuePair* pair : Objects::of_process().pairs.entries()) {
    if (pair != nullptr && pair->last_write) writes.push_back(*pair->last_write);
  }
  std::ranges::stable_sort(writes, std::greater{}, &QueuePair::LandedWrite::time);
  writes.resize(std::min(writes.size(), most_lines));

  std::string lines;
  for (const auto& [write, time] : writes) {
    lines += "perhaps the last RDMA write from rank " + std::to_string(write.from) + ", of " +
             std::to_string(write.range.bytes) + " bytes, which landed at " + time_text(time) +
             '\n';
  }
  return lines;
}

}  // namespace
}  // namespace pollab::device::ibverbs

namespace pollab::device::rank::landings {

using namespace ibverbs;

void take() {
  static std::uint64_t taken = 0;
  drain<LandingBody>(channel().landings, [](const auto& record, ConstBytes data) {
    pending_landings().push_back({record.date, taken++, record.body, {data.begin(), data.end()}});
    std::ranges::push_heap(pending_landings(), std::greater{});
  });
}

Picoseconds next_due() {
  return std::min(next_landing(), Events::next_interrupt());
}

void apply_until(Picoseconds time) {
  for (Picoseconds due = next_due(); due <= time && due != never; due = next_due())
    due == next_landing() ? apply_next_landing() : Events::deliver_next_interrupt();
}

std::string describe_unread() {
  std::string lines;
  for (const CompletionQueue* queue : Objects::of_process().completion_queues.entries()) {
    if (queue != nullptr) lines += queue->describe();
  }
  return lines + describe_last_writes();
}

}  // namespace pollab::device::rank::landings
