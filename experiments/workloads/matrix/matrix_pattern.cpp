// Sends what a matrix lists. In each round, a rank exchanges one message of every flow of its own
// that has any left.
#include <algorithm>
#include <memory>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/matrix/matrix.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

/// Each list has those with the most messages first.
struct FlowsOfRank {
  std::vector<Flow> out;
  std::vector<Flow> in;
};

std::size_t still_flowing(const std::vector<Flow>& flows, std::uint64_t round) {
  const auto has_more = [round](const Flow& flow) { return flow.messages > round; };
  return static_cast<std::size_t>(std::ranges::partition_point(flows, has_more) - flows.begin());
}

class FlowExchange {
 public:
  FlowExchange(Session& session, const FlowsOfRank& flows) : session_(session), flows_(flows) {
    std::size_t longest = 0;
    for (const Flow& flow : flows.out) longest = std::max(longest, flow.bytes_of(0));
    out_ = session.allocate_bytes(longest);
    for (const Flow& flow : flows.in) in_.push_back(session.allocate_bytes(flow.bytes_of(0)));
  }

  void play(Iteration iteration) {
    for (std::uint64_t round = 0; play_round(round, mix(iteration, round));) ++round;
  }

 private:
  /// False if nothing was left.
  bool play_round(std::uint64_t round, std::uint64_t payload) {
    Endpoint& endpoint = session_.endpoint;
    const std::size_t receives = still_flowing(flows_.in, round);
    const auto sends = std::span{flows_.out}.first(still_flowing(flows_.out, round));
    const auto buffer = [&](std::size_t at) {
      return in_[at].first(flows_.in[at].bytes_of(round));
    };

    std::size_t longest = 0;
    for (const Flow& flow : sends) longest = std::max(longest, flow.bytes_of(round));
    Payload::of(session_.rank, payload).fill(out_.first(longest));
    requests_.clear();
    for (std::size_t at = 0; at < receives; ++at)
      requests_.push_back(endpoint.irecv(buffer(at), {flows_.in[at].source}));
    for (const Flow& flow : sends)
      requests_.push_back(endpoint.isend(out_.first(flow.bytes_of(round)), {flow.destination}));
    if (requests_.empty()) return false;

    endpoint.wait_all(requests_);
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      const Status status = endpoint.release(requests_[at]);
      if (at < receives)
        session_.check(status, buffer(at), Payload::of(flows_.in[at].source, payload));
    }
    return true;
  }

  Session& session_;
  const FlowsOfRank& flows_;
  Bytes out_;
  std::vector<Bytes> in_;
  std::vector<Request> requests_;
};

Matrix matrix_for(const WorkloadConfig& config, const JobSpec& spec) {
  if (config.matrix.empty())
    throw InputError{"workload.matrix: the pattern \"matrix\" needs a file, as in \"traffic.csv\""};
  Matrix matrix = read_matrix(config.matrix);
  if (matrix.ranks > spec.ranks) {
    throw InputError{"workload.matrix: " + config.matrix + " names rank " +
                     std::to_string(matrix.ranks - 1) + ", and the job has " +
                     std::to_string(spec.ranks) +
                     " ranks; they count from 0, so set ranks = " + std::to_string(matrix.ranks)};
  }
  return matrix;
}

RankProgram plan_matrix(const WorkloadConfig& config, const JobSpec& spec) {
  Matrix matrix = matrix_for(config, spec);
  // Each rank begins with the next one up, or all would begin with rank 0.
  std::ranges::stable_sort(matrix.flows, {}, [&](const Flow& flow) {
    return std::pair{~flow.messages, (flow.destination - flow.source + spec.ranks) % spec.ranks};
  });
  auto by_rank = std::make_shared<std::vector<FlowsOfRank>>(spec.ranks);
  for (const Flow& flow : matrix.flows) {
    (*by_rank)[static_cast<std::size_t>(flow.source)].out.push_back(flow);
    (*by_rank)[static_cast<std::size_t>(flow.destination)].in.push_back(flow);
  }
  return [by_rank](Session& session) {
    FlowExchange exchange{session, (*by_rank)[static_cast<std::size_t>(session.rank)]};
    session.iterate_as_a_whole([&](Iteration iteration) { exchange.play(iteration); });
  };
}

Demand matrix_demand(const WorkloadConfig& config, const JobSpec& spec) {
  const Matrix matrix = matrix_for(config, spec);
  const auto flows = static_cast<double>(matrix.flows.size());
  Demand demand{.queued = flows, .peers_per_rank = 2 + 2 * flows / spec.ranks};
  // A buffer at each end, and one message between them.
  for (const Flow& flow : matrix.flows)
    demand.other_bytes += 3 * static_cast<double>(flow.bytes_of(0));
  return demand;
}

}  // namespace

Pattern matrix_pattern() {
  return {.name = "matrix",
          .help = "Ranks send each other what the file workload.matrix lists.",
          .computes = false,
          .timed_as_a_whole = true,
          .plan = plan_matrix,
          .demand = matrix_demand};
}

}  // namespace pollab::workloads
