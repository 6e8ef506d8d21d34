// For tests that need an RDMA device. A rank returns what went wrong, or nothing.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "pollab/backends/verbs/run.hpp"

namespace pollab::verbs {

inline void expect_no_complaint(const JobSpec& spec, const VerbsConfig& config,
                                const RankMain& rank_main) {
  const JobResult result = run_job(spec, config, rank_main);
  ASSERT_EQ(result.status, JobStatus::ok) << result.diagnosis;
  EXPECT_EQ(result.reports, std::vector<std::string>(spec.ranks));
}

/// Writes one byte of every 61, which tells all pages apart and is quick under emulation.
inline void stamp(Bytes memory, std::size_t seed) {
  std::byte* bytes = memory.data();
  for (std::size_t at = 0, end = memory.size(); at < end; at += 61)
    bytes[at] = static_cast<std::byte>((at + seed) % 251 + 1);
}

inline bool has_stamp(ConstBytes memory, std::size_t seed) {
  const std::byte* bytes = memory.data();
  for (std::size_t at = 0, end = memory.size(); at < end; at += 61) {
    if (bytes[at] != static_cast<std::byte>((at + seed) % 251 + 1)) return false;
  }
  return true;
}

}  // namespace pollab::verbs
