// What the engine's tests share: short ways to set up a scripted job and to fill its messages.
#pragma once

#include <gtest/gtest.h>

#include <numeric>

#include "pollab/backends/scripted/cluster.hpp"

namespace pollab::scripts {

using scripted::Conditions;
using scripted::Post;
using scripted::ScriptedCluster;
using Buffer = std::vector<std::byte>;

inline constexpr SendOptions synchronously{.synchronous = true};
inline constexpr std::size_t rendezvous_bytes = 40'000;
inline const std::vector<std::string> safe_strategies{
    "full", "targeted", "targeted-sweep", "doorbell", "write-imm", "hot-set", "auto"};

inline JobSpec job_with_rings(Rank ranks, const std::string& polling = "full") {
  return {.ranks = ranks, .engine = {.polling = polling, .fast_path = FastPath::always}};
}

inline Buffer patterned(std::size_t bytes, std::size_t salt = 0) {
  Buffer buffer(bytes);
  for (std::size_t index = 0; index < bytes; ++index) {
    buffer[index] = static_cast<std::byte>(index % 251 + salt);
  }
  return buffer;
}

/// Sends empty messages with the tags from `first_tag` on, without waiting for them.
inline void send_empty(Endpoint& sender, Rank to, Tag count = 1, Tag first_tag = 0) {
  for (Tag tag = first_tag; tag < first_tag + count; ++tag) {
    sender.detach(sender.isend({}, {to, tag}));
  }
}

inline std::vector<PacketKind> kinds_in_flight(const ScriptedCluster& cluster, Rank from, Rank to) {
  std::vector<PacketKind> kinds;
  for (const Post& post : cluster.in_flight(from, to)) {
    if (post.is_packet()) kinds.push_back(post.header.kind);
  }
  return kinds;
}

/// Runs `programs[rank]` and then `finalize` on each rank.
inline JobResult run_programs(ScriptedCluster& cluster,
                              const std::vector<std::function<void(Endpoint&)>>& programs) {
  return cluster.run([programs](Endpoint& endpoint) {
    programs.at(static_cast<std::size_t>(endpoint.rank()))(endpoint);
    return std::string();
  });
}

inline testing::AssertionResult finishes(const JobResult& result) {
  if (result.status == JobStatus::ok) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.diagnosis;
}

inline testing::AssertionResult hangs_with(const JobResult& result, const std::string& words) {
  if (result.status == JobStatus::hang && result.diagnosis.find(words) != std::string::npos) {
    return testing::AssertionSuccess() << result.diagnosis;
  }
  return testing::AssertionFailure() << "no hang with those words: " << result.diagnosis;
}

}  // namespace pollab::scripts
