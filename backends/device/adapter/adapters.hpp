// The simulator's side of the device: every rank's queue pairs, on the network that `sim` uses.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "pollab/backends/device/adapter/conditions.hpp"
#include "pollab/backends/device/adapter/traffic.hpp"
#include "pollab/backends/device/channel/channel.hpp"
#include "pollab/simmodels/cluster/kernel.hpp"
#include "pollab/simmodels/cluster/node_layout.hpp"
#include "pollab/simmodels/cluster/trace.hpp"

namespace pollab::device {

/// The ranks' processes, as their adapters see them.
class Hosts {
 public:
  [[nodiscard]] virtual Channel& channel(Rank rank) = 0;
  /// For each addition to the channel's `landings`. The rank gets a turn by then, even if all its
  /// threads are blocked. The time is at least the lookahead after the event that calls this.
  virtual void wake_by(Rank rank, Picoseconds time) = 0;

 protected:
  ~Hosts() = default;
};

class Adapters {
 public:
  struct Setup {
    sim::Kernel& kernel;
    sim::Topology& topology;
    const PlatformConfig& platform;
    const sim::NodeLayout& layout;
    Hosts& hosts;
    Rank ranks;
    std::uint64_t seed;
    sim::Trace* trace;  ///< Null for none.
    Conditions conditions;
  };

  explicit Adapters(const Setup& setup);
  ~Adapters();

  [[nodiscard]] Picoseconds lookahead() const;
  /// Writes the files by which programs find the device, such as sys/class/infiniband/.
  void write_files(const std::filesystem::path& overlay_folder) const;

  /// Tells the rank, before its turn, what its neighbours hold of their adapter.
  void begin_turn(Rank rank);
  /// Empties the channel's `requests`, after a turn that began at `now`. None is dated earlier.
  void take_requests(Rank rank, Picoseconds now);
  /// The rank's process has ended, and its queue pairs with it.
  void close(Rank rank);

  [[nodiscard]] Traffic traffic(Rank rank) const;
  /// When a packet last was accepted anywhere.
  [[nodiscard]] Picoseconds last_delivery() const;
  /// For the report of a hang: a line for each of the rank's requests that is still being retried.
  [[nodiscard]] std::string describe_stuck(Rank rank) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pollab::device
