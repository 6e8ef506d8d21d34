// About the least that a fabric can be: two ranks in one thread, whose packets arrive as they are
// posted. pollab/engine/fabric.hpp says what each call must do.
#pragma once

#include <deque>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/fabric.hpp"

namespace embed {

using namespace pollab;

class PairFabric {
 public:
  static void connect(PairFabric& first, PairFabric& second) {
    first.other_ = &second;
    second.other_ = &first;
    second.rank_ = 1;
  }

  // The clock stands still, so costs are not counted.
  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return 2; }
  [[nodiscard]] Picoseconds now() const { return {}; }
  void charge(Work, std::size_t) {}
  void compute(Picoseconds) {}
  void sleep(Picoseconds) {}

  PostResult post_send(Rank, const Packet& packet, bool) {
    other_->completions_.push_back({Completion::Kind::packet, StoredPacket(packet)});
    return PostResult::posted;
  }
  PostResult post_ring_write(Rank, const Packet& packet, Announce announce, bool) {
    other_->ring_.emplace_back(packet);
    if (announce == Announce::completion) {
      other_->completions_.push_back({Completion::Kind::ring_written, StoredPacket({})});
    }
    return PostResult::posted;
  }
  std::optional<RemoteAddress> open_ring(Rank) { return RemoteAddress{}; }
  void close_ring(Rank) {}
  void attach_ring(Rank, RemoteAddress) {}
  void detach_ring(Rank) {}

  // With one thread, nothing can arrive during a poll, so one pass tells all.
  PollResult poll(Schedule& schedule, const PollLimit& limit) {
    const PollResult result = run_pass(schedule, *this);
    if (!result.found && limit.passes == PollLimit::unlimited) refuse("wait for the other rank");
    return result;
  }
  std::size_t scan(const Segment&, std::size_t, std::size_t count) {
    return ring_.empty() ? count : 0;
  }
  bool probe_ring(Rank) { return !ring_.empty(); }
  Packet ring_front(Rank) { return ring_.front().view(); }
  void ring_pop(Rank) { ring_.pop_front(); }
  void clear_doorbell(Rank) {}

  bool poll_completions() { return !completions_.empty(); }
  const Completion* completion_front() {
    if (completions_.empty()) return nullptr;
    const auto& [kind, packet] = completions_.front();
    return &(lent_ = {.kind = kind, .peer = other_->rank_, .packet = packet.view()});
  }
  void completion_pop() { completions_.pop_front(); }

  // Registration always fails, so the engine copies large messages and never asks for RDMA.
  MemoryKey register_memory(ConstBytes) { return 0; }
  void deregister_memory(MemoryKey) {}
  bool may_cache(ConstBytes) { return false; }
  std::optional<AddressRange> take_unmapped() { return std::nullopt; }
  PostResult post_write(Rank, const Transfer&) { refuse("write to a peer's memory"); }
  PostResult post_read(Rank, const Transfer&) { refuse("read a peer's memory"); }

  // Only `wait = block` and progress threads use these.
  EventTicket arm() { refuse("block"); }
  void wait_event(EventTicket, Picoseconds) {}
  void raise_event() {}
  void start_thread(const std::function<void()>&) { refuse("start a thread"); }
  void join_thread() {}
  void lock() {}
  void unlock() {}

  void read_counters(Counters&) {}
  Footprint footprint() { return {}; }
  std::vector<Rank> occupied_rings() { return std::vector<Rank>(!ring_.empty(), other_->rank_); }

 private:
  struct StoredPacket {
    explicit StoredPacket(const Packet& packet)
        : header(packet.header), payload(packet.payload.begin(), packet.payload.end()) {}
    [[nodiscard]] Packet view() const { return {header, payload}; }

    PacketHeader header;
    std::vector<std::byte> payload;
  };

  [[noreturn]] static void refuse(const std::string& what) {
    throw RunError("a PairFabric cannot " + what);
  }

  Rank rank_ = 0;
  PairFabric* other_ = nullptr;
  std::deque<StoredPacket> ring_;
  std::deque<std::pair<Completion::Kind, StoredPacket>> completions_;
  Completion lent_;
};

static_assert(Fabric<PairFabric>);

}  // namespace embed
