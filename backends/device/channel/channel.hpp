// The memory that the simulator shares with one rank's process.
//
// They take turns, and only one process of the whole job runs at a time, so nothing here needs a
// lock. Both are built together, which is why the layout carries no version.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "pollab/backends/device/channel/adapter_spec.hpp"
#include "pollab/backends/device/channel/faults.hpp"
#include "pollab/engine/types.hpp"
#include "pollab/simmodels/cluster/activity.hpp"

namespace pollab::device {

/// Names the descriptor of the channel's memory in a rank's environment.
inline constexpr const char* channel_variable = "POLLAB_DEVICE_CHANNEL";

/// What one tick of a rank's cycle counter takes.
inline constexpr Picoseconds cycle{400};

/// Bytes that one side appends in its turn, and that the other takes in its next.
class Log {
 public:
  /// Only the pages that are written take memory.
  static constexpr std::size_t capacity_bytes = std::size_t{4} << 30;

  [[nodiscard]] bool empty() const { return size_bytes_ == 0; }
  [[nodiscard]] bool has_room_for(std::size_t bytes) const {
    return bytes <= capacity_bytes - size_bytes_;
  }
  [[nodiscard]] std::span<const std::byte> contents() const { return {bytes_.data(), size_bytes_}; }

  /// The caller fills the space.
  std::span<std::byte> extend(std::size_t bytes) {
    size_bytes_ += bytes;
    return {bytes_.data() + size_bytes_ - bytes, bytes};
  }
  void clear() { size_bytes_ = 0; }

 private:
  std::size_t size_bytes_;
  std::array<std::byte, capacity_bytes> bytes_;
};

/// What a rank's processor is charged, from the profile.
struct RankCosts {
  Picoseconds basic_block{};  ///< Of code that was built with `pollab device-flags`.
  Picoseconds mpi_call{};     ///< Stands in for the code of a library that was not.
  Picoseconds pass{};         ///< The same, for each of its polls.
  Picoseconds clock_read{};
  Picoseconds system_call{};
  Picoseconds wakeup{};
  double copied_byte_ps = 0;
};

/// Fixed before the rank starts.
struct RankSetup {
  Rank rank = 0;
  Rank node = 0;
  std::uint32_t cores = 1;
  std::uint64_t seed = 1;
  /// Nothing that the rank posts can affect any rank sooner than this.
  Picoseconds lookahead{};
  RankCosts costs;
  double compute_scale = 1;
  bool literal_polling = false;
  bool traces = false;
  bool is_debugged = false;
  /// An epoll set of the simulator's, which each rank adds its sockets to.
  int socket_watch = -1;
  std::array<char, 64> node_name{};
  /// Holds files that stand in for this machine's; see rank/overlay.hpp.
  std::array<char, 512> overlay_folder{};
};

/// Why a rank has ended its turn, beyond having reached its horizon.
enum class Request : std::uint8_t {
  none,
  used_socket,
  initialised,  ///< MPI_Init has returned.
  start_timing,
  stop_timing,
  finalising,
  failed,  ///< `Channel::text` says why.
};

/// What a rank has done so far.
struct RankTotals {
  /// Of its first thread.
  std::array<Picoseconds, sim::activity_count> spent{};
  /// Of all its threads.
  Picoseconds cpu_time{};
  std::uint64_t counted_blocks = 0;
  std::uint64_t empty_polls = 0;
  std::uint64_t skipped_polls = 0;
  /// Skipped loops that then ended for no reason that could be seen, and the time skipped in them.
  std::uint64_t doubtful_skips = 0;
  Picoseconds doubtful_time{};
  /// When the program last was, or will next be, doing anything but wait.
  Picoseconds busy_until{};
};

struct Span {
  sim::Activity activity;
  bool is_helper_thread;
  Picoseconds begin;
  Picoseconds end;
};

struct Channel {
  static constexpr std::size_t most_threads = 1024;

  /// Each is a futex, which is 1 when the turn has been given to its sleeper.
  std::atomic<std::uint32_t> simulator_turn;
  /// The index of the one in `thread_turns` that takes the rank's next turn.
  std::uint32_t next_thread;

  // From the simulator, at the start of a turn.
  Picoseconds turn_start;
  /// Everything that lands before this is in `landings`.
  Picoseconds horizon;
  bool sockets_changed;
  /// The queue pairs of the other ranks on its adapter.
  std::uint64_t neighbours_pairs;
  /// The rank adds to them, and the simulator takes them back when the turn ends.
  FaultCounts fault_counts;
  /// The job has hung. The rank fills `text` with its stack, a form feed, and what it has not read.
  bool wants_description;

  // From the rank, at the end of one.
  /// When it next needs a turn, if nothing lands before. It may be `never`.
  Picoseconds due;
  Request request;
  /// The process that runs as the rank, which may be a child of a script. Zero until one does.
  int process_id;
  bool has_joined;
  bool was_killed;  ///< By a fault.
  RankTotals totals;
  std::uint64_t interrupts;
  std::uint32_t span_count;

  RankSetup setup;
  AdapterSpec adapter;
  FaultPlan faults;
  std::array<Strikes, FaultPlan::most_faults> strikes;
  std::array<std::atomic<std::uint32_t>, most_threads> thread_turns;
  std::array<Span, 1024> spans;
  /// Ends with a zero.
  std::array<char, 16384> text;
  /// By number, the system calls that have gone to the kernel as they were.
  std::bitset<512> passed_on_calls;

  Log requests;  ///< To the rank's adapter.
  Log landings;  ///< From it.
};

}  // namespace pollab::device
