#include "pollab/engine/config.hpp"

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab {
namespace {

using std::chrono::hours;
using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::int64_t mebibyte = 1 << 20;

void declare_strategy_key(SettingList& list, EngineConfig& config, const StrategyKey& key) {
  const std::string dotted = "engine." + key.name;
  if (list.find(dotted) != nullptr) return;  // Strategies may share a key.
  list.add({.key = dotted,
            .kind = SettingKind::count,
            .help = key.help,
            .minimum = static_cast<double>(key.minimum),
            .maximum = static_cast<double>(key.maximum),
            .get = [&config, key] { return SettingValue{key.value_in(config)}; },
            .store =
                [&config, key](const SettingValue& value) {
                  config.strategy_values[key.name] = std::get<std::int64_t>(value);
                }});
}

void declare_polling(SettingList& list, EngineConfig& config) {
  std::vector<Choice> strategies;
  for (const StrategyInfo& strategy : config.strategies->all()) {
    strategies.push_back(
        {strategy.name, (strategy.safe ? "" : "UNSAFE: ") + strategy.help, !strategy.safe});
  }
  list.choice("engine.polling", config.polling, strategies, "Which rings a rank polls.");
  list.choice("engine.scan_start", config.scan_start,
              {{"first",
                "The lowest rank's ring, with the completion queue last, as in MVAPICH2. Later "
                "ones can starve."},
               {"rotating", "Just beyond the last hit, so that nothing starves."}},
              "Where a pass starts.");
  list.count("engine.completion_batch", config.completion_batch, {1, 1024},
             "The most entries that one poll of the completion queue fetches.");
}

void declare_rings(SettingList& list, EngineConfig& config) {
  list.choice("engine.fast_path", config.fast_path,
              {{"off", "Nobody: send/recv only."},
               {"always", "Every peer, from the start."},
               {"adaptive", "Peers that have earned one by their traffic."}},
              "Who gets an RDMA ring in the receiver's memory.");
  list.count("engine.ring_threshold", config.ring_threshold, {1, 1'000'000'000},
             "Packets from a peer that earn it a ring, under adaptive.");
  list.count("engine.ring_limit", config.ring_limit, {0, 1'048'576},
             "The most rings that a rank grants to peers on other nodes, under adaptive. The "
             "node's own peers have as many again.");
  list.count("engine.ring_slots", config.ring_slots, {1, 4096}, "Packets that one ring holds.");
  list.bytes("engine.ring_slot_bytes", config.ring_slot_bytes, {64, mebibyte},
             "The size of a slot, of which 40 bytes go to the header and flags.");
  list.count("engine.ring_batch", config.ring_batch, {1, 4096},
             "The most packets taken from a ring each time that a pass finds it occupied.");
  list.choice("engine.ring_full", config.ring_full,
              {{"fall-back", "Use send/recv."}, {"wait", "Queue the packet until credits return."}},
              "What a sender does when its ring is full.");
  list.choice(
      "engine.ring_layout", config.ring_layout,
      {{"aligned",
        "Every ring starts on a page, so that their heads compete for the same cache sets."},
       {"staggered", "Each ring starts one cache line further into its page."}},
      "Where rings lie in memory.");
  list.count(
      "engine.idle_rings", config.idle_rings, {0, 1'048'576},
      "Further rings that never receive, so that a small job feels a large one's polling set. They "
      "do not count against ring_limit, and there are none when fast_path is off.");
}

void declare_protocols(SettingList& list, EngineConfig& config) {
  list.count("engine.receive_queue_entries", config.receive_queue_entries, {2, 32768},
             "Buffers in each rank's shared receive queue.");
  list.bytes("engine.eager_limit", config.eager_limit, {0, 16 * mebibyte},
             "The largest message that is sent without a rendezvous.");
  list.choice("engine.rendezvous", config.rendezvous,
              {{"put", "The sender writes, once the receiver has cleared it."},
               {"get", "The receiver reads."}},
              "How a large message moves.");
  list.count("engine.registration_cache_entries", config.registration_cache_entries, {0, 1'048'576},
             "The most idle buffers that stay registered.");
  list.bytes("engine.registration_cache_bytes", config.registration_cache_bytes,
             {0, mebibyte * mebibyte}, "The most idle memory that stays registered.");
}

void declare_collectives(SettingList& list, EngineConfig& config) {
  list.choice("engine.allreduce", config.allreduce,
              {{"auto", "Recursive doubling for short vectors, Rabenseifner for the rest."},
               {"recursive-doubling", "A logarithmic number of exchanges of the whole vector."},
               {"rabenseifner",
                "A reduce-scatter by halving, then an allgather by doubling. A vector that is too "
                "short to share out takes recursive doubling."},
               {"ring",
                "Both of those round a ring. It needs an element for each rank and an operation "
                "that commutes, and otherwise gives way to Rabenseifner."}},
              "The allreduce algorithm.");
  list.choice("engine.broadcast", config.broadcast,
              {{"auto", "A binomial tree, or for very long messages scatter-allgather."},
               {"binomial", "Open MPI's binomial tree, whose last hops are the longest."},
               {"scatter-allgather",
                "A scatter down a tree, then an allgather by doubling. A message with fewer bytes "
                "than ranks goes down the tree whole."}},
              "The broadcast algorithm.");
  list.choice("engine.barrier", config.barrier,
              {{"auto", "Dissemination."},
               {"dissemination", "Each round signals the rank twice as far ahead."},
               {"recursive-doubling", "Each round is an exchange within pairs."}},
              "The barrier algorithm.");
  list.choice(
      "engine.collective_levels", config.collective_levels,
      {{"auto", "Two levels, except for a long allreduce or an algorithm that is named."},
       {"flat", "The algorithm runs among all ranks."},
       {"two-level",
        "Within each node, the algorithm between their leaders, then within each node. An "
        "operation that does not commute stays flat unless each node's ranks are consecutive."}},
      "Whether allreduce, broadcast and barrier take account of nodes.");
  list.choice("engine.alltoall", config.alltoall,
              {{"auto", "Bruck for small blocks, pairwise for the rest."},
               {"bruck", "A logarithmic number of rounds, which forward blocks."},
               {"pairwise", "One exchange with each peer."},
               {"linear", "Every receive and send is posted at once."}},
              "The alltoall algorithm.");
  list.count("engine.alltoall_window", config.alltoall_window, {1, 4096},
             "Exchanges that a pairwise alltoall has under way at once. Open MPI's has 1.");
}

void declare_waiting(SettingList& list, EngineConfig& config) {
  list.choice("engine.wait", config.wait,
              {{"spin", "Poll without a pause."},
               {"yield", "Offer the core to other threads after each empty pass."},
               {"sleep", "Sleep for sleep_interval after each empty pass."},
               {"block", "Sleep until an event. Every packet then raises one."},
               {"spin-then-block", "Spin for spin_time, then block."}},
              "What a rank does while it waits.");
  list.duration("engine.sleep_interval", config.sleep_interval, {nanoseconds{1}, seconds{1}},
                "The pause between passes, under wait = sleep.");
  list.duration("engine.spin_time", config.spin_time, {nanoseconds{0}, seconds{10}},
                "How long a rank spins after its last packet, under spin-then-block.");
  list.choice("engine.progress_thread", config.progress_thread,
              {{"off", "None: messages advance only inside calls."},
               {"polling", "One that spins."},
               {"interrupt", "One that sleeps until a packet signals it."}},
              "A second thread that advances messages while the application computes.");
  list.choice(
      "engine.signal", config.signal,
      {{"none", "No packet."},
       {"rendezvous", "The control packets of a rendezvous, and one-sided packets."},
       {"priority", "Everything urgent: control packets, and eager messages that fit a ring slot."},
       {"all", "Every packet."}},
      "Which packets wake the peer's thread, under progress_thread = interrupt.");
  list.duration("engine.stall_timeout", config.stall_timeout, {nanoseconds{1000}, hours{1000}},
                "How long a run may make no progress before it is reported as hung. The simulator "
                "needs it only for a program's own test loops, and counts simulated time.");
}

void declare_fairness(SettingList& list, EngineConfig& config) {
  list.choice("engine.wildcard_order", config.wildcard_order,
              {{"lowest-rank", "The lowest rank's. Others can starve."},
               {"round-robin", "That of the next rank after the one served last."},
               {"arrival", "The oldest."}},
              "Which waiting message a wildcard receive or probe takes.");
  list.choice("engine.probe_progress", config.probe_progress,
              {{"on-miss", "Only if no message is waiting."}, {"always", "Every time."}},
              "When a probe runs a polling pass.");
}

}  // namespace

void declare_settings(SettingList& list, EngineConfig& config) {
  declare_polling(list, config);
  declare_rings(list, config);
  declare_protocols(list, config);
  declare_collectives(list, config);
  declare_waiting(list, config);
  declare_fairness(list, config);
  for (const StrategyInfo& strategy : config.strategies->all()) {
    for (const StrategyKey& key : strategy.keys) declare_strategy_key(list, config, key);
  }
}

}  // namespace pollab
