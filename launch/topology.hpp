// A machine's hardware threads, cores, sockets and RDMA adapters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pollab/launch/message.hpp"

namespace pollab::launch {

struct Topology {
  /// A hardware thread. Cores are numbered through the whole machine.
  struct Cpu {
    int number = 0;
    int core = 0;
    int socket = -1;
  };
  struct Adapter {
    std::string name;       ///< As libibverbs has it.
    std::vector<int> cpus;  ///< Those that it is attached to.
  };

  /// Those that lie close together follow each other.
  std::vector<Cpu> cpus;
  std::vector<Adapter> adapters;

  /// By hwloc, or else from sysfs and without adapters. It includes CPUs that this process may not
  /// use. Call it while the process has one thread.
  static Topology of_this_machine();
  /// One line for people: what it holds, and where that comes from.
  static std::string describe_this_machine();

  static Topology from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message() const;
};

/// By `machine_name`.
using Topologies = std::map<std::string, Topology>;

}  // namespace pollab::launch
