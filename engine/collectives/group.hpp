// The ranks that take part in a collective.
#pragma once

#include <memory>
#include <vector>

#include "pollab/engine/endpoint.hpp"

namespace pollab::collectives {

class NodeMap;

/// Members are numbered from zero. Member i is rank `first + i * stride` of the job, unless they
/// are listed, so the world and its regular subsets take no memory.
struct Group {
  Rank size = 1;
  Rank self = 0;  ///< The caller's number in the group.
  Rank first = 0;
  Rank stride = 1;
  std::shared_ptr<const std::vector<Rank>> listed;
  /// Nothing but this group's collectives may use the context.
  Context context = 0;
  /// Collectives that are under way at the same time need different tags.
  Tag tag = 0;
  /// Optional: a map that all calls on these members share. Without it, each call makes its own.
  std::shared_ptr<NodeMap> nodes;

  [[nodiscard]] static Group world(const Endpoint& endpoint, Context context, Tag tag = 0) {
    return {.size = endpoint.size(), .self = endpoint.rank(), .context = context, .tag = tag};
  }

  [[nodiscard]] Rank job_rank(Rank member) const {
    return listed ? (*listed)[static_cast<std::size_t>(member)] : first + member * stride;
  }
};

}  // namespace pollab::collectives
