#include "pollab/job/critical_path.hpp"

namespace pollab {

std::span<const PathPartName> path_part_names() {
  using enum PathPart;
  static constexpr std::array<PathPartName, path_part_count> names{{
      {wire, "wire", "wire", "the wire"},
      {adapter_queue, "adapter_queue", "adapter queue", "queues in the adapter"},
      {link_queue, "link_queue", "link queue", "queues on links"},
      {retries, "retries", "retries", "retries at a full receive queue"},
      {scan, "scan", "scan", "messages that lay in a ring or queue before the scan reached them"},
      {matching_and_copying, "matching_and_copying", "match, copy", "matching and copying"},
      {posting, "posting", "posting", "posting, connecting and registering"},
      {peer_computing, "peer_computing", "late peer", "waiting for a peer that computes"},
      {computing, "computing", "computing", "computing"},
      {empty_polls, "empty_polls", "empty polls", "polls that found nothing, between other work"},
      {sleeping, "sleeping", "asleep", "sleeping, waking, and waiting for a core or the lock"},
  }};
  return names;
}

}  // namespace pollab
