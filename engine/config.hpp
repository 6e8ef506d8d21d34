// The engine's settings. Every rank of a job has the same ones; `declare_settings` explains each.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pollab/engine/types.hpp"

namespace pollab {

class SettingList;
class StrategyCatalog;

enum class FastPath : std::uint8_t { off, always, adaptive };
enum class RingFull : std::uint8_t { fall_back, wait };
enum class RingLayout : std::uint8_t { aligned, staggered };
enum class ScanStart : std::uint8_t { first, rotating };
enum class Rendezvous : std::uint8_t { put, get };
enum class AlltoallAlgorithm : std::uint8_t { automatic, bruck, pairwise, linear };
enum class AllreduceAlgorithm : std::uint8_t { automatic, recursive_doubling, rabenseifner, ring };
enum class BroadcastAlgorithm : std::uint8_t { automatic, binomial, scatter_allgather };
enum class BarrierAlgorithm : std::uint8_t { automatic, dissemination, recursive_doubling };
enum class CollectiveLevels : std::uint8_t { automatic, flat, two_level };
enum class WaitMode : std::uint8_t { spin, yield, sleep, block, spin_then_block };
enum class ProgressThread : std::uint8_t { off, polling, interrupt };
enum class Signal : std::uint8_t { none, rendezvous, priority, all };
enum class WildcardOrder : std::uint8_t { lowest_rank, round_robin, arrival };
enum class ProbeProgress : std::uint8_t { on_miss, always };

/// The strategies that come with pollab.
const StrategyCatalog& builtin_strategies();

struct EngineConfig {
  /// Where `polling` is looked up. It must outlive every engine made from this.
  const StrategyCatalog* strategies = &builtin_strategies();
  std::string polling = "full";
  /// Strategies' own keys, by name without "engine."; an absent one has its default.
  std::map<std::string, std::int64_t, std::less<>> strategy_values;

  FastPath fast_path = FastPath::adaptive;
  std::uint32_t ring_threshold = 256;
  std::uint32_t ring_limit = 64;
  std::uint32_t ring_slots = 16;
  std::uint32_t ring_slot_bytes = 4096;
  std::uint32_t ring_batch = 1;
  RingFull ring_full = RingFull::fall_back;
  RingLayout ring_layout = RingLayout::aligned;
  /// Rings that never receive. They are numbered from the job's size upward, like further ranks.
  std::uint32_t idle_rings = 0;
  ScanStart scan_start = ScanStart::rotating;

  std::uint32_t receive_queue_entries = 256;
  std::uint32_t completion_batch = 16;
  std::uint32_t eager_limit = 16384;
  Rendezvous rendezvous = Rendezvous::get;
  std::uint32_t registration_cache_entries = 1024;
  std::uint64_t registration_cache_bytes = std::uint64_t{1} << 30;

  AlltoallAlgorithm alltoall = AlltoallAlgorithm::automatic;
  std::uint32_t alltoall_window = 8;

  WaitMode wait = WaitMode::spin;
  Picoseconds sleep_interval = std::chrono::microseconds{100};
  Picoseconds spin_time = std::chrono::microseconds{100};
  ProgressThread progress_thread = ProgressThread::off;
  Signal signal = Signal::rendezvous;
  Picoseconds stall_timeout = std::chrono::seconds{30};

  WildcardOrder wildcard_order = WildcardOrder::arrival;
  ProbeProgress probe_progress = ProbeProgress::on_miss;

  AllreduceAlgorithm allreduce = AllreduceAlgorithm::automatic;
  BroadcastAlgorithm broadcast = BroadcastAlgorithm::automatic;
  BarrierAlgorithm barrier = BarrierAlgorithm::automatic;
  CollectiveLevels collective_levels = CollectiveLevels::automatic;

  /// The largest payload of a send/recv packet. The floor leaves room for control packets, and for
  /// the pieces of a rendezvous that could not register its memory.
  [[nodiscard]] std::size_t send_payload_bytes() const {
    return eager_limit > 1024 ? eager_limit : 1024;
  }
  /// Whether a waiting rank may sleep until an event, so that every packet has to raise one.
  [[nodiscard]] bool may_block() const {
    return wait == WaitMode::block || wait == WaitMode::spin_then_block;
  }
};

/// Declares the "engine." keys, including those of the strategies in `config.strategies`.
void declare_settings(SettingList& list, EngineConfig& config);

}  // namespace pollab
