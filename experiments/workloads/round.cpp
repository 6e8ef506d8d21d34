#include "pollab/experiments/workloads/round.hpp"

#include <cmath>

#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::workloads {
namespace {

/// Rank r adds r + 1 times this to each word of an allreduce.
constexpr std::uint64_t operand_spacing = 0x9e37'79b9'7f4a'7c15U;

template <class Kind>
void run_rounds(Session& session) {
  Kind{session}.run();
}

}  // namespace

Picoseconds Round::play(Iteration iteration, Picoseconds compute) {
  fill(iteration);
  const Picoseconds time = session_.duration_of([&] {
    post();
    if (compute > Picoseconds{0}) session_.endpoint.compute(compute);
    wait();
  });
  check(iteration);
  return time;
}

void Round::run() {
  session_.iterate_in_unison([this](Iteration iteration) {
    session_.cool_caches_before(iteration);
    session_.record(play(iteration), payloads());
  });
}

NeighbourRound::NeighbourRound(Session& session, std::size_t direction_count)
    : Round(session),
      directions(direction_count),
      out_(session.allocate()),
      in_(session.allocate(direction_count)),
      requests_(2 * direction_count),
      statuses_(direction_count) {}

void NeighbourRound::fill(Iteration iteration) {
  Payload::of(session_.rank, iteration).fill(out_);
}

void NeighbourRound::post() {
  Endpoint& endpoint = session_.endpoint;
  const std::size_t count = directions.size();
  for (std::size_t way = 0; way < count; ++way) {
    requests_[way] =
        endpoint.irecv(session_.slot(in_, way), {directions[way].from, static_cast<Tag>(way)});
  }
  for (std::size_t way = 0; way < count; ++way)
    requests_[count + way] = endpoint.isend(out_, {directions[way].to, static_cast<Tag>(way)});
}

void NeighbourRound::wait() {
  Endpoint& endpoint = session_.endpoint;
  endpoint.wait_all(requests_);
  for (std::size_t way = 0; way < directions.size(); ++way) {
    statuses_[way] = endpoint.release(requests_[way]);
    endpoint.release(requests_[directions.size() + way]);
  }
}

void NeighbourRound::check(Iteration iteration) {
  for (std::size_t way = 0; way < directions.size(); ++way) {
    session_.check(statuses_[way], session_.slot(in_, way),
                   Payload::of(directions[way].from, iteration));
  }
}

void AllreduceRound::fill(Iteration iteration) {
  Payload operand = Payload::of(0, iteration);
  operand.first += static_cast<std::uint64_t>(session_.rank + 1) * operand_spacing;
  operand.fill(input_);
}

void AllreduceRound::post() {
  const collectives::Reduction sum{
      .combine = add_words, .element_bytes = sizeof(std::uint64_t), .commutes = true};
  request_ = collectives::start(session_.endpoint, session_.world(), collectives::allreduce, input_,
                                result_, sum);
}

void AllreduceRound::check(Iteration iteration) {
  const Payload common = Payload::of(0, iteration);
  const auto ranks = static_cast<std::uint64_t>(session_.size);
  const Payload sum{.first = ranks * common.first + ranks * (ranks + 1) / 2 * operand_spacing,
                    .step = ranks * common.step};
  session_.check(result_, sum, any_source);
}

Demand AllreduceRound::demand(const WorkloadConfig& /*config*/, const JobSpec& spec) {
  const double ranks = spec.ranks;
  return {.payloads = 3 * ranks, .queued = ranks, .peers_per_rank = std::ceil(std::log2(ranks))};
}

AlltoallRound::AlltoallRound(Session& session)
    : Round(session),
      input_(session.allocate(static_cast<std::size_t>(session.size))),
      result_(session.allocate(static_cast<std::size_t>(session.size))) {}

Payload AlltoallRound::block(Rank from, Rank to, Iteration iteration) const {
  return Payload::of(
      from, iteration * static_cast<std::uint64_t>(session_.size) + static_cast<std::uint64_t>(to));
}

void AlltoallRound::fill(Iteration iteration) {
  for (Rank to = 0; to < session_.size; ++to)
    block(session_.rank, to, iteration).fill(session_.slot(input_, static_cast<std::size_t>(to)));
}

void AlltoallRound::post() {
  request_ = collectives::start(session_.endpoint, session_.world(), collectives::alltoall, input_,
                                result_);
}

void AlltoallRound::check(Iteration iteration) {
  for (Rank from = 0; from < session_.size; ++from) {
    session_.check(session_.slot(result_, static_cast<std::size_t>(from)),
                   block(from, session_.rank, iteration), from);
  }
}

Demand AlltoallRound::demand(const WorkloadConfig& config, const JobSpec& spec) {
  const double ranks = spec.ranks;
  if (collectives::uses_bruck(spec.engine, spec.ranks, config.bytes)) {
    // The input, the result, the working copy, and half of that in flight.
    return {.payloads = 3.5 * ranks * ranks, .peers_per_rank = 2 * std::ceil(std::log2(ranks))};
  }
  const bool all_at_once = spec.engine.alltoall == AlltoallAlgorithm::linear;
  return {.payloads = 2 * ranks * ranks,
          .queued = ranks * (all_at_once ? 2 * ranks : spec.engine.alltoall_window),
          .peers_per_rank = ranks};
}

Pattern allreduce_pattern() {
  return {.name = "allreduce",
          .help = "A sum over all ranks.",
          .plan = without_plan<run_rounds<AllreduceRound>>,
          .demand = AllreduceRound::demand};
}

Pattern alltoall_pattern() {
  return {.name = "alltoall",
          .help = "Every rank sends a block to every other, as engine.alltoall says.",
          .plan = without_plan<run_rounds<AlltoallRound>>,
          .demand = AlltoallRound::demand};
}

}  // namespace pollab::workloads
