// One rank's process, and the memory through which it takes turns with the simulator.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "pollab/backends/device/channel/channel.hpp"
#include "pollab/backends/device/simulation/run.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::device {

class RankProcess {
 public:
  /// The number that the ranks have `RankSetup::socket_watch` under.
  static constexpr int socket_watch_descriptor = 901;

  struct Streams {
    int socket_watch = -1;
    bool has_input = false;
    bool output_to_stderr = false;
  };

  RankProcess();

  [[nodiscard]] Channel& channel() const { return *channel_; }
  /// Zero until it has started.
  [[nodiscard]] pid_t id() const { return id_; }

  /// It is born with its first turn. Throws InputError if the command cannot be executed.
  void start(const RankCommand& command, const Streams& streams);
  void give_turn(std::uint32_t thread) const;

  /// The shared objects that it has loaded.
  [[nodiscard]] std::vector<std::string> loaded_files() const;

 private:
  launch::Descriptor memory_;
  Channel* channel_;  ///< Never unmapped: the simulator ends with the job.
  pid_t id_ = 0;
};

}  // namespace pollab::device
