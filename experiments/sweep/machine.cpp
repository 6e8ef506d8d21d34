#include "pollab/experiments/sweep/machine.hpp"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace pollab {
namespace {

constexpr std::uint64_t unlimited_bytes = std::numeric_limits<std::uint64_t>::max();

std::uint64_t available_bytes() {
  std::ifstream meminfo{"/proc/meminfo"};
  for (std::string word; meminfo >> word;) {
    std::uint64_t kibibytes = 0;
    if (word == "MemAvailable:" && meminfo >> kibibytes) return kibibytes * 1024;
  }
  return unlimited_bytes;
}

/// The least limit from the group up to the root of its hierarchy.
std::uint64_t least_limit(const std::filesystem::path& root, std::filesystem::path group,
                          const char* file) {
  std::uint64_t least = unlimited_bytes;
  for (;; group = group.parent_path()) {
    std::uint64_t limit = 0;
    if (std::ifstream{root / group / file} >> limit) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

std::uint64_t control_group_bytes() {
  std::ifstream groups{"/proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find('/') + 1);
    if (line.find(":memory:") != std::string::npos) {
      return least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    }
    if (line.starts_with("0::")) return least_limit("/sys/fs/cgroup", group, "memory.max");
  }
  return unlimited_bytes;
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<std::size_t>(CPU_COUNT(&cores))
             : 1;
}

std::uint64_t usable_memory_bytes() {
  return std::min(available_bytes(), control_group_bytes());
}

}  // namespace pollab
