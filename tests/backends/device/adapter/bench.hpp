// Adapters on a network, with a test in the place of the ranks.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "pollab/backends/device/adapter/adapters.hpp"
#include "pollab/backends/device/channel/records.hpp"

namespace pollab::device {

/// Runs events, and has no flows.
class TimerOnly final : public sim::Scheduler {
 public:
  void run(std::function<void(Picoseconds)> on_timer) override { on_timer(never); }
  void set_timer(Picoseconds) override {}
  void cancel_timer() override {}
  void start_flow(sim::Node, sim::Node, std::uint64_t, std::function<void(Picoseconds)>) override {}
};

template <class Body>
struct Landed {
  Picoseconds due;
  Body body;
  std::size_t data_bytes;
};

/// Two ranks, each with one queue pair, one receive queue and one region.
class Bench final : Hosts, sim::EventTarget {
 public:
  static constexpr std::uint32_t key = 0x100;
  static constexpr std::uint64_t address = 0x10000;
  static constexpr std::uint32_t region_bytes = 1 << 20;

  explicit Bench(Rank ranks_per_node = 1, std::uint64_t seed = 1)
      : layout_(platform, 2, ranks_per_node),
        topology_(sim::make_builtin_topology(platform, layout_.adapters())),
        adapters({kernel_, *topology_, platform, layout_, *this, 2, seed, nullptr}) {
    for (const Rank rank : {0, 1}) {
      tell(rank, {}, settings(rank));
      tell(rank, {}, Region{true, key, 1, ~0U, address, region_bytes});
    }
  }
  ~Bench() { munmap(channels_, 2 * sizeof(Channel)); }

  PairAddress address_of(Rank rank) {
    const AdapterSpec& spec = channel(rank).adapter;
    return {spec.lid, static_cast<std::uint32_t>(spec.numbering.number_of(spec.slot, 0))};
  }
  /// Connected to the other's.
  PairSettings settings(Rank rank) {
    return {.id = {0, 1},
            .state = IBV_QPS_RTS,
            .domain = 1,
            .rights = ~0U,
            .peer = address_of(1 - rank),
            .timeout = 1,
            .retries = 2,
            .not_ready_timer = 1,
            .not_ready_retries = 7};
  }
  /// Rank 0's next, which is signalled.
  Posting posting(ibv_wr_opcode opcode, std::uint32_t bytes = 8) {
    return {.pair = {0, 1},
            .serial = ++posted_,
            .access = {opcode, {address, bytes, key}},
            .destination = address_of(1),
            .is_signalled = true};
  }

  void tell(Rank rank, Picoseconds date, const RequestBody& body, std::size_t data_bytes = 0) {
    append(channel(rank).requests, Record<RequestBody>{date, data_bytes, body});
    adapters.take_requests(rank, {});
  }
  void post(Picoseconds date, const Posting& one) {
    tell(0, date, one, one.access.returns_data() ? 0 : one.access.range.bytes);
  }
  void post_receives(Picoseconds date, std::uint32_t count, std::uint32_t bytes = 64) {
    tell(1, date, Receives{.count = count, .capacity_bytes = bytes});
  }

  void run_until(Picoseconds time) {
    kernel_.schedule({time, 0, this});
    try {
      kernel_.run([] {});
    } catch (const Stop&) {
    }
    for (const Rank rank : {0, 1}) {
      drain<LandingBody>(channel(rank).landings, [&](const auto& record, ConstBytes) {
        landings_[rank].push_back(record);
      });
    }
  }

  template <class Body>
  std::vector<Landed<Body>> landed(Rank rank) const {
    std::vector<Landed<Body>> found;
    for (const auto& record : landings_[rank]) {
      if (const Body* body = std::get_if<Body>(&record.body))
        found.push_back({record.date, *body, record.data_bytes});
    }
    return found;
  }

  PlatformConfig platform;
  std::array<int, 2> wakes{};

 private:
  struct Stop {};

  Channel& channel(Rank rank) override { return channels_[rank]; }
  void wake_by(Rank rank, Picoseconds /*time*/) override { ++wakes[rank]; }
  void on_event(Picoseconds) override { throw Stop{}; }
  void prefetch() const override {}

  Channel* channels_ =
      static_cast<Channel*>(mmap(nullptr, 2 * sizeof(Channel), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  TimerOnly scheduler_;
  Rank running_rank_ = -1;
  sim::Kernel kernel_{scheduler_, platform, running_rank_};
  sim::NodeLayout layout_;
  std::unique_ptr<sim::Topology> topology_;
  std::array<std::vector<Record<LandingBody>>, 2> landings_;
  std::uint64_t posted_ = 0;

 public:
  Adapters adapters;
};

}  // namespace pollab::device
