// This process's mappings, as the kernel lists them.
#pragma once

#include <array>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "pollab/engine/fabric.hpp"

namespace pollab::verbs {

struct Mapping {
  AddressRange range;
  bool is_writable = false;
  bool is_private_and_anonymous = false;
};

/// The whole mappings that hold `memory`, in order. Empty if any of it is not mapped.
[[nodiscard]] inline std::vector<Mapping> mappings_around(ConstBytes memory) {
  auto next = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::uintptr_t end = next + memory.size();
  std::ifstream maps{"/proc/self/maps"};
  std::vector<Mapping> found;
  for (std::string line; std::getline(maps, line);) {
    AddressRange range;
    std::array<char, 5> mode{};
    std::uint64_t inode = 0;
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s %*x %*s %" SCNu64, &range.begin,
                    &range.end, mode.data(), &inode) != 4) {
      break;
    }
    if (range.end <= next) continue;
    if (range.begin > next) break;
    found.push_back({range, mode[1] == 'w', inode == 0 && mode[3] == 'p'});
    next = range.end;
    if (next >= end) return found;
  }
  return {};
}

}  // namespace pollab::verbs
