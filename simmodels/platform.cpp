#include "pollab/simmodels/platform.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "pollab/engine/settings.hpp"

namespace pollab {
namespace {

using namespace std::chrono_literals;

constexpr Range<Picoseconds> cost_range{0ns, 1s};
/// A delivery takes time, which is what lets ranks run ahead of each other.
constexpr Range<Picoseconds> latency_range{1ns, 1s};
constexpr Range<double> bandwidth_range{0.001, 1e5};

void declare_curve(SettingList& list, std::string key, ProbeCurve& curve, std::string help,
                   const std::string& by = "MEMBERS") {
  list.add({.key = std::move(key),
            .kind = SettingKind::text,
            .help = std::move(help) + ", as " + by + ":NANOSECONDS pairs.",
            .get = [&curve] { return SettingValue{curve.text()}; },
            .store =
                [&curve](const SettingValue& value) {
                  curve = ProbeCurve::parse(std::get<std::string>(value));
                }});
}

void declare_node(SettingList& list, Hardware& hardware) {
  list.count("platform.sockets_per_node", hardware.sockets_per_node, {1, 64},
             "Sockets, among which a node's cores are shared out evenly.");
  list.count("platform.cores_per_cache", hardware.cores_per_cache, {0, 1 << 20},
             "Neighbouring cores that share their last cache; 0 for all of a socket's.");
  list.count("platform.adapters_per_node", hardware.adapters_per_node, {1, 64},
             "Adapters, spread over the sockets. Each has its own link, and each rank uses one.");
  list.real("platform.memory_bandwidth", hardware.memory_bandwidth, {0, 1e5}, "GB/s",
            "How fast all of a socket's ranks together can copy or combine; 0 for no limit.");
}

void declare_library(SettingList& list, Hardware& hardware) {
  list.duration(
      "platform.library_cost", hardware.library_cost, cost_range,
      "CPU time that a whole MPI library adds to each send or receive, beyond the engine's.");
  list.duration("platform.match_entry_cost", hardware.match_entry_cost, cost_range,
                "CPU time for each entry of a matching queue that a search has to pass.");
  list.duration(
      "platform.peer_change_cost", hardware.peer_change_cost, cost_range,
      "Extra CPU time of a post to another peer than the last, whose state is not at hand.");
}

void declare_processor(SettingList& list, Hardware& hardware) {
  list.duration("platform.request_cost", hardware.request_cost, cost_range,
                "CPU time to start one send or receive.");
  list.duration("platform.match_cost", hardware.match_cost, cost_range,
                "CPU time of one search of the posted or the unexpected messages.");
  list.duration("platform.packet_cost", hardware.packet_cost, cost_range,
                "CPU time to read a packet's header and act on it.");
  list.duration("platform.bookkeeping_cost", hardware.bookkeeping_cost, cost_range,
                "CPU time of one update of a polling strategy's tables.");
  list.duration("platform.block_cost", hardware.block_cost, cost_range,
                "CPU time to pack or unpack one block of Bruck's alltoall, apart from its bytes.");
  list.duration("platform.basic_block_cost", hardware.basic_block_cost, {Picoseconds{1}, 1s},
                "CPU time of one basic block of a library built with `pollab device-flags`.");
  list.real("platform.copy_bandwidth", hardware.copy_bandwidth, bandwidth_range, "GB/s",
            "How fast a core copies into and out of packets.");
  list.real("platform.reduce_bandwidth", hardware.reduce_bandwidth, bandwidth_range, "GB/s",
            "How fast a core combines two buffers.");
}

void declare_polling(SettingList& list, Hardware& hardware) {
  list.duration("platform.pass_cost", hardware.pass_cost, {Picoseconds{1}, 1s},
                "CPU time of a polling pass, apart from its probes.");
  declare_curve(list, "platform.aligned_probe_curve", hardware.aligned_probe_curve,
                "CPU time of a ring probe by set size, when every head has the same offset");
  declare_curve(list, "platform.staggered_probe_curve", hardware.staggered_probe_curve,
                "CPU time of a ring probe by set size, when heads are spread over cache sets");
  declare_curve(list, "platform.doorbell_probe_curve", hardware.doorbell_probe_curve,
                "CPU time per peer of a scan of packed doorbells, by set size");
  list.real("platform.probe_scale", hardware.probe_scale, {0.001, 1000}, "",
            "Multiplies the three probe curves.");
  list.duration("platform.completion_poll_cost", hardware.completion_poll_cost,
                {Picoseconds{1}, 1s}, "CPU time of one poll of the adapter's completion queue.");
  list.duration("platform.completion_cost", hardware.completion_cost, cost_range,
                "CPU time to take one completion and replace its receive buffer.");
}

void declare_cold_caches(SettingList& list, Hardware& hardware) {
  list.real("platform.touch_bandwidth", hardware.touch_bandwidth, bandwidth_range, "GB/s",
            "How fast a computation goes over a working set that no cache holds.");
  declare_curve(list, "platform.cold_call_curve", hardware.cold_call_curve,
                "Extra CPU time of a call into the engine, by the memory touched since the last",
                "KIB");
  declare_curve(list, "platform.cold_probe_curve", hardware.cold_probe_curve,
                "Extra CPU time of a ring probe, by the memory touched since the ring's last",
                "KIB");
}

void declare_adapter(SettingList& list, Hardware& hardware) {
  list.duration("platform.post_cost", hardware.post_cost, cost_range,
                "CPU time to post one work request.");
  list.duration("platform.buffer_cost", hardware.buffer_cost, cost_range,
                "Extra CPU time for a packet that is not inline, to take and reclaim its buffer.");
  list.duration("platform.pcie_latency", hardware.pcie_latency, latency_range,
                "Time through PCIe and the adapter, paid at each end.");
  list.real("platform.pcie_bandwidth", hardware.pcie_bandwidth, bandwidth_range, "GB/s",
            "Bandwidth between memory and the adapter, in each direction.");
  list.bytes("platform.inline_limit", hardware.inline_limit, {0, 1 << 20},
             "The largest packet, with its header, that travels inside its work request.");
  list.duration("platform.fetch_latency", hardware.fetch_latency, cost_range,
                "Extra time for the adapter to fetch data that is not inline.");
  list.duration("platform.receive_latency", hardware.receive_latency, cost_range,
                "Extra time for the adapter to take a receive entry and write its completion.");
  list.duration("platform.immediate_latency", hardware.immediate_latency, cost_range,
                "How much later than a send's the completion of a write with immediate comes.");
  list.duration("platform.far_adapter_latency", hardware.far_adapter_latency, cost_range,
                "Extra time between a rank and an adapter that is attached to another socket.");
  list.duration(
      "platform.connection_cost", hardware.connection_cost, cost_range,
      "Time for which a rank's first post to a peer on another node waits for a queue pair.");
  list.real("platform.checksum_bandwidth", hardware.checksum_bandwidth, bandwidth_range, "GB/s",
            "How fast a core hashes a frame, under verbs.ring_framing = checksum.");
  list.duration("platform.transfer_latency", hardware.transfer_latency, cost_range,
                "Extra time to start an RDMA transfer of user memory.");
  list.duration("platform.transfer_gap", hardware.transfer_gap, cost_range,
                "Time for which an RDMA transfer occupies the adapter that sends its data, beyond "
                "its bytes.");
  list.duration("platform.message_gap", hardware.message_gap, cost_range,
                "The least time between messages through an adapter: one over its message rate.");
  list.bytes("platform.chunk_bytes", hardware.chunk_bytes, {256, 1 << 20},
             "Longer messages are pipelined, and share links, in pieces of this size.");
  list.duration("platform.retry_delay", hardware.retry_delay, latency_range,
                "The pause after a receiver-not-ready answer. On verbs it is rounded up to the "
                "next one that InfiniBand has, from 10 us to 655 ms.");
  list.duration("platform.registration_cost", hardware.registration_cost, cost_range,
                "CPU time to register memory, apart from its size.");
  list.real("platform.registration_bandwidth", hardware.registration_bandwidth, bandwidth_range,
            "GB/s", "How fast memory is registered.");
  list.bytes("platform.queue_pair_bytes", hardware.queue_pair_bytes, {0, 1 << 30},
             "Memory that each queue pair pins.");
  list.count("platform.queue_pair_cache", hardware.queue_pair_cache, {0, 1 << 24},
             "Queue pairs whose state an adapter keeps at hand; 0 for all of them.");
  list.duration("platform.queue_pair_miss_latency", hardware.queue_pair_miss_latency, cost_range,
                "Time that an adapter stalls to fetch the state of any other queue pair.");
}

void declare_wires(SettingList& list, Hardware& hardware) {
  list.duration("platform.link_latency", hardware.link_latency, cost_range,
                "Wire latency of each link. One switch is two links.");
  list.duration("platform.switch_latency", hardware.switch_latency, cost_range,
                "Time through each switch of a built-in topology, beyond its links.");
  list.real("platform.link_bandwidth", hardware.link_bandwidth, bandwidth_range, "GB/s",
            "Data rate of each link, in each direction.");
}

void declare_shared_memory(SettingList& list, Hardware& hardware) {
  constexpr Range<double> slowdown_range{0.01, 1000};
  list.duration("platform.shm_latency", hardware.shm_latency, latency_range,
                "Time until a rank can see what another that shares its cache has written.");
  list.duration("platform.shm_post_cost", hardware.shm_post_cost, cost_range,
                "CPU time to send one packet within a node, or to take one from its queue.");
  list.duration("platform.shm_poll_cost", hardware.shm_poll_cost, {Picoseconds{1}, 1s},
                "CPU time of one poll of the queue that a node's other ranks send to.");
  list.duration("platform.shm_fetch_cost", hardware.shm_fetch_cost, cost_range,
                "Extra CPU time to read a packet from the same node that exceeds one cache line.");
  list.duration("platform.shm_transfer_cost", hardware.shm_transfer_cost, cost_range,
                "Extra CPU time to start a copy between processes, beyond its system call.");
  list.duration("platform.shm_doorbell_cost", hardware.shm_doorbell_cost, cost_range,
                "Extra CPU time to answer a doorbell from the same node.");
  list.real("platform.shm_bandwidth", hardware.shm_bandwidth, bandwidth_range, "GB/s",
            "How fast a core copies to or from another rank's memory.");
  list.real("platform.shm_transfer_slowdown", hardware.shm_transfer_slowdown, slowdown_range, "",
            "Divides shm_bandwidth for the single copy of a rendezvous.");
  list.duration("platform.cross_cache_latency", hardware.cross_cache_latency, cost_range,
                "Added to shm_latency between the caches of one socket.");
  list.duration("platform.cross_socket_latency", hardware.cross_socket_latency, cost_range,
                "Added to shm_latency between sockets.");
  list.real("platform.cross_cache_slowdown", hardware.cross_cache_slowdown, slowdown_range, "",
            "Divides shm_bandwidth for a packet between the caches of one socket.");
  list.real("platform.cross_socket_slowdown", hardware.cross_socket_slowdown, slowdown_range, "",
            "Divides shm_bandwidth for a packet between sockets.");
}

void declare_operating_system(SettingList& list, Hardware& hardware) {
  list.duration("platform.system_call_cost", hardware.system_call_cost, cost_range,
                "CPU time to yield, to go to sleep, or to start a copy between processes.");
  list.duration("platform.interrupt_latency", hardware.interrupt_latency, cost_range,
                "Time from an adapter's event until its sleeping thread may run.");
  list.duration("platform.wakeup_cost", hardware.wakeup_cost, cost_range,
                "CPU time that a thread spends on waking from any sleep.");
  list.duration("platform.context_switch_cost", hardware.context_switch_cost, cost_range,
                "Time for a shared core to change threads.");
  list.duration("platform.time_slice", hardware.time_slice, {1us, 1s},
                "How long a thread keeps a core that another is waiting for.");
  list.duration("platform.lock_cost", hardware.lock_cost, {Picoseconds{1}, 1s},
                "CPU time to take the engine's lock, when there is a progress thread.");
}

void declare_topology(SettingList& list, PlatformConfig& config) {
  list.add({.key = "platform.topology",
            .kind = SettingKind::text,
            .help = "switch, fat-tree, dragonfly, or the path of a SimGrid platform file.",
            .get = [&config] { return SettingValue{config.topology}; },
            .store =
                [&config](const SettingValue& value) {
                  config.topology = std::get<std::string>(value);
                  for (const char* name : {"switch", "fat-tree", "dragonfly"}) {
                    if (boost::iequals(config.topology, name)) config.topology = name;
                  }
                }});
  list.count("platform.switch_ports", config.switch_ports, {4, 1024},
             "Ports of each switch in a fat tree or a dragonfly.");
  list.real("platform.oversubscription", config.oversubscription, {1, 64}, "",
            "Nodes for each uplink of a fat tree's lowest switches.");
  list.choice("platform.network", config.network,
              {{"packet", "a queue on each link"}, {"flow", "SimGrid's shared-bandwidth model"}},
              "How messages contend for links.");
}

}  // namespace

void declare_settings(SettingList& list, Hardware& hardware) {
  declare_node(list, hardware);
  declare_library(list, hardware);
  declare_processor(list, hardware);
  declare_polling(list, hardware);
  declare_cold_caches(list, hardware);
  declare_adapter(list, hardware);
  declare_wires(list, hardware);
  declare_shared_memory(list, hardware);
  declare_operating_system(list, hardware);
}

void declare_settings(SettingList& list, PlatformConfig& config) {
  list.text("platform.profile", config.profile,
            "The hardware's costs: a built-in profile's name, or a file's path.");
  declare_topology(list, config);
  list.count("platform.send_queue_entries", config.send_queue_entries, {2, 1 << 20},
             "Packets that a rank may have posted and not yet had acknowledged.");
  list.choice(
      "platform.placement", config.placement,
      {{"block", "Fill each node in turn, and in it each socket."},
       {"cyclic", "Deal ranks out over the nodes, and in each over its sockets."},
       {"block:cyclic", "Fill each node in turn, dealing its ranks out over its sockets."},
       {"cyclic:block", "Deal ranks out over the nodes, and in each fill a socket at a time."}},
      "Where consecutive ranks sit.");
  list.count("platform.cores_per_node", config.cores_per_node, {0, 1 << 20},
             "Cores that a node's ranks and threads share; 0 gives each its own.");
  list.duration("platform.noise_period", config.noise_period, {1us, 100s},
                "The operating system takes each core away once in this time, at a seeded moment.");
  list.duration("platform.noise_duration", config.noise_duration, cost_range,
                "How long it keeps the core; 0 for no noise.");
  list.count("platform.max_queue_pairs", config.max_queue_pairs, {0, std::int64_t{1} << 40},
             "A point that needs more queue pairs on one node is infeasible; 0 for no limit.");
  list.bytes("platform.node_memory", config.node_memory, {0, std::int64_t{1} << 50},
             "A point that pins more memory on one node is infeasible; 0 for no limit.");
  list.flag("platform.literal_polling", config.literal_polling,
            "Simulate every probe instead of skipping idle ones. Slower, with the same results.");
  list.real("platform.compute_scale", config.compute_scale, {0, 1e6}, "",
            "Multiplies an MPI program's measured computation, or a trace's gaps; 0 makes it free "
            "and repeatable.");
  list.count("platform.literal_tests", config.literal_tests, {0, std::int64_t{1} << 50},
             "Empty tests or probes in a row, shared among an MPI program's looping ranks, after "
             "which one call may stand for many; 0 for no limit.");
  list.bytes("platform.stack_bytes", config.stack_bytes, {128 << 10, 1 << 30},
             "The stack of each simulated rank. Only the part that is used takes memory.");
  declare_settings(list, config.hardware);
}

}  // namespace pollab
