// Skipping idle polls must change nothing: not a time, and not a counter.
#include <random>

#include "backends/sim/test_job.hpp"
#include "pollab/engine/polling/catalog.hpp"

namespace pollab::sim {
namespace {

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : bits_(seed) {}
  std::uint32_t below(std::uint32_t end) { return static_cast<std::uint32_t>(bits_() % end); }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<std::uint32_t>(choices.size()))];
  }

 private:
  std::mt19937_64 bits_;
};

/// Uses every feature of a schedule, and redraws them as it goes.
class RestlessPolling final : public PollingStrategy {
 public:
  explicit RestlessPolling(StrategyHost& host)
      : PollingStrategy(host), draws_(static_cast<std::uint64_t>(host.rank() + 64 * host.size())) {
    rules_.hears_packets = true;
    rules_.announce = Announce::doorbell;
    schedule_.segments = {{.source = Source::rings, .members = &host.rings()},
                          {.source = Source::completions},
                          {.source = Source::doorbells, .members = &host.rings()},
                          {.source = Source::rings, .members = &recent_}};
    redraw();
  }
  void on_packet(Rank peer, PacketKind /*kind*/, Channel channel) override {
    if (channel == Channel::ring) recent_.insert(peer);
    schedule_.deadline = host_.now() + Picoseconds{draws_.below(3'000'000)};
  }
  void on_deadline() override {
    recent_ = {};
    redraw();
  }

 private:
  void redraw() {
    for (Segment& segment : schedule_.segments) segment.probes_per_pass = 1 + draws_.below(6);
    schedule_.completion_period = 1 + draws_.below(5);
    schedule_.overhead = draws_.below(3);
  }

  Draws draws_;
  PeerSet recent_;
};

const StrategyCatalog& strategies_under_test() {
  static const StrategyCatalog catalog = [] {
    StrategyCatalog all = builtin_strategies();
    all.add({.name = "restless", .help = "", .make = make_strategy<RestlessPolling>});
    return all;
  }();
  return catalog;
}

WrittenKeys draw_keys(Draws& draws) {
  // Whole multiples of 10 ns make arrivals coincide with probes, which is where ties are decided.
  const bool coarse = draws.below(2) == 0;
  const auto cost = [&](std::uint32_t least) {
    const std::uint32_t picoseconds = coarse ? 10'000 * draws.below(4) : draws.below(40'000);
    return std::to_string(10'000 * least + picoseconds) + " ps";
  };
  const char* bandwidth = coarse ? "0.1" : "7.3";
  return {
      {"ranks_per_node", draws.among({"1", "1", "2", "3"})},
      {"engine.fast_path", draws.among({"always", "always", "adaptive", "off"})},
      {"engine.ring_threshold", "2"},
      {"engine.ring_slots", draws.among({"2", "16"})},
      {"engine.ring_full", draws.among({"fall-back", "wait"})},
      {"engine.idle_rings", draws.among({"0", "3", "40"})},
      {"engine.scan_start", draws.among({"first", "rotating"})},
      {"engine.receive_queue_entries", draws.among({"2", "256"})},
      {"engine.eager_limit", "100"},
      {"engine.rendezvous", draws.among({"put", "get"})},
      {"engine.progress_thread", draws.among({"off", "off", "polling", "interrupt"})},
      {"engine.signal", draws.among({"rendezvous", "all"})},
      {"engine.sleep_interval", draws.among({"70 ns", "2 us"})},
      {"engine.spin_time", draws.among({"100 ns", "2 us"})},
      {"platform.topology", draws.among({"switch", "fat-tree"})},
      {"platform.switch_ports", "4"},
      {"platform.send_queue_entries", draws.among({"2", "256"})},
      {"platform.cores_per_node", draws.among({"0", "0", "1", "2"})},
      {"platform.time_slice", "2 us"},
      {"platform.noise_period", "1 us"},
      {"platform.noise_duration", draws.among({"0 ns", "0 ns", "130 ns"})},
      {"platform.retry_delay", "1 us"},
      {"platform.chunk_bytes", "256"},
      {"platform.link_bandwidth", bandwidth},
      {"platform.pcie_bandwidth", bandwidth},
      {"platform.aligned_probe_curve", coarse ? "1:10" : "1:3.1 32:7.7"},
      {"platform.doorbell_probe_curve", coarse ? "1:10" : "1:1.3"},
      {"platform.pass_cost", cost(1)},
      {"platform.completion_poll_cost", cost(1)},
      {"platform.shm_poll_cost", cost(1)},
      {"platform.lock_cost", cost(1)},
      {"platform.post_cost", cost(0)},
      {"platform.match_cost", cost(0)},
      {"platform.bookkeeping_cost", cost(0)},
      {"platform.completion_cost", cost(0)},
      {"platform.receive_latency", cost(0)},
      {"platform.system_call_cost", cost(0)},
      {"platform.wakeup_cost", cost(0)},
      {"platform.interrupt_latency", cost(0)},
      {"platform.context_switch_cost", cost(0)},
  };
}

/// Half the runs have caches that the shorter delays cool a little, and the longer ones wholly.
void draw_caches(Draws& draws, TestJob& job) {
  job.spec.working_set_bytes = draws.among({0, 0, 3 << 10, 1 << 20});
  job.set({{"platform.touch_bandwidth", "8"},
           {"platform.cold_call_curve", draws.among({"1:0", "1:30", "1:7 16:333.3"})},
           {"platform.cold_probe_curve", draws.among({"1:20", "1:640", "1:3.3 16:91.7"})}});
}

/// Every rank draws the same messages, and plays its part. It logs when each request ended.
std::string random_traffic(Endpoint& rank, std::uint64_t seed) {
  constexpr int rounds = 3;
  constexpr int messages_per_round = 10;
  const auto ranks = static_cast<std::uint32_t>(rank.size());
  Draws draws(seed);
  std::string log;
  std::vector<std::byte> buffers(std::size_t{rounds} * messages_per_round * 1024);
  for (Tag tag = 0; tag < rounds * messages_per_round;) {
    std::vector<Request> requests;
    do {
      const auto from = static_cast<Rank>(draws.below(ranks));
      const auto to = static_cast<Rank>((from + 1 + draws.below(ranks - 1)) % ranks);
      const Bytes data = Bytes{buffers}.subspan(tag * 1024UL, draws.among({0, 6, 76, 700}));
      const Picoseconds delay = draws.among({0ns, 0ns, 310ns, 2500ns});
      const bool synchronous = draws.below(4) == 0;
      const Rank source = draws.below(4) == 0 ? any_source : from;
      if (rank.rank() == from) {
        rank.compute(delay);
        requests.push_back(rank.isend(data, {to, tag}, {.synchronous = synchronous}));
      }
      if (rank.rank() == to) requests.push_back(rank.irecv(data, Envelope{source, tag}));
    } while (++tag % messages_per_round != 0);

    rank.progress(requests);
    for (std::size_t done = 0; (done = rank.wait_any(requests)) < requests.size();) {
      rank.release(std::exchange(requests[done], nullptr));
      log += std::to_string(done) + "@" + std::to_string(rank.now().count()) + " ";
      if (done % 3 == 0) rank.compute(310ns);
    }
  }

  rank.finalize();
  const Counters counters = rank.counters();
  for (const CounterField& field : counter_fields()) {
    log += std::string(field.name) + "=" + std::to_string(counters.*field.member) + " ";
  }
  return log + std::to_string(rank.now().count());
}

/// Run it with --gtest_shuffle --gtest_repeat=N for N further sets of seeds.
TEST(Skipping, EqualsLiteralPollingForEveryStrategyAndWaitingMode) {
#ifdef __SANITIZE_ADDRESS__
  constexpr int runs_each = 1;
#else
  constexpr int runs_each = 8;
#endif
  std::uint64_t seed =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  seed *= 10'000;
  for (const StrategyInfo& strategy : strategies_under_test().all()) {
    for (const char* wait : {"spin", "yield", "sleep", "block", "spin-then-block"}) {
      for (int run = 0; run < runs_each; ++run) {
        SCOPED_TRACE(strategy.name + ", " + wait + ", seed " + std::to_string(++seed));
        Draws draws(seed);
        TestJob job(static_cast<Rank>(2 + draws.below(5)));
        job.spec.engine.strategies = &strategies_under_test();
        job.set(draw_keys(draws));
        draw_caches(draws, job);
        job.set({{"engine.polling", strategy.name}, {"engine.wait", wait}});
        const RankMain program = [seed](Endpoint& rank) { return random_traffic(rank, seed); };

        const JobResult skipped = run_job(job.spec, job.platform, program);
        job.platform.literal_polling = true;
        const JobResult literal = run_job(job.spec, job.platform, program);
        ASSERT_TRUE(skipped.status == JobStatus::ok ||
                    (!strategy.safe && skipped.status == JobStatus::hang))
            << skipped.diagnosis;
        ASSERT_EQ(skipped.diagnosis, literal.diagnosis);
        ASSERT_EQ(skipped.reports, literal.reports);
      }
    }
  }
}

TEST(Skipping, CountsTheProbesOfAnHourWithoutMakingThem) {
  const TestJob job(2, {{"engine.fast_path", "always"},
                        {"engine.idle_rings", "999"},
                        {"platform.aligned_probe_curve", "1:1"}});
  const auto probes = job.measure([](Endpoint& rank) {
    if (rank.rank() == 0) rank.compute(1h);
    one_message(8)(rank);
    return static_cast<double>(rank.counters().ring_probes);
  });
  EXPECT_NEAR(probes[1], 3.6e12, 1e7);
}

}  // namespace
}  // namespace pollab::sim
