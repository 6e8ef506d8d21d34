#include "pollab/tools/calibrate/field_programs.hpp"

#include <algorithm>
#include <chrono>

#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::calibration {
namespace {

constexpr Context field_context = 7;
constexpr Context stream_context = 8;
/// Enough for the senders to fall into step with the adapter.
constexpr int pair_rate_rounds = 16;

collectives::Task disseminate(collectives::Team& team, ConstBytes out, Bytes in) {
  for (Rank distance = 1; distance < team.size(); distance *= 2)
    co_await collectives::exchange(team, out, team.ahead(distance), in, team.behind(distance));
}

void stream_between_halves(Endpoint& endpoint, ConstBytes out, Bytes in) {
  const Rank half = endpoint.size() / 2;
  for (Rank message = 0; message < pair_rate_rounds * half; ++message) {
    if (endpoint.rank() < half) {
      endpoint.send(out,
                    {.peer = half + (endpoint.rank() + message) % half, .context = stream_context});
    } else {
      endpoint.recv(in, {.peer = any_source, .context = stream_context});
    }
  }
}

void call_once(Benchmark benchmark, Endpoint& endpoint, Bytes out, Bytes in) {
  const collectives::Group world = collectives::Group::world(endpoint, field_context);
  const collectives::Reduction any_sum{
      .combine = [](ConstBytes /*left*/, Bytes /*right*/) {}, .element_bytes = 4, .commutes = true};
  switch (benchmark) {
    case Benchmark::alltoall:
      return collectives::run(endpoint, world, collectives::alltoall, out, in);
    case Benchmark::allreduce:
      return collectives::run(endpoint, world, collectives::allreduce, out, in, any_sum);
    case Benchmark::bcast:
      return collectives::run(endpoint, world, collectives::broadcast, in, 0);
    case Benchmark::dissemination:
      return collectives::run(endpoint, world, disseminate, out, in);
    case Benchmark::pair_rate:
      return stream_between_halves(endpoint, out, in);
    default:
      return collectives::run(endpoint, world, collectives::barrier);
  }
}

/// The first round makes the connections and registers the buffers, and the second is timed. Each
/// follows a barrier, which ranks leave unevenly if they came to it so. Real ranks never start
/// together, so one is late here too.
Picoseconds time_second_call(const Observation& observation, Endpoint& endpoint) {
  const auto blocks =
      static_cast<std::size_t>(observation.benchmark == Benchmark::alltoall ? endpoint.size() : 1);
  std::vector<std::byte> out(observation.bytes * blocks);
  std::vector<std::byte> in(out.size());
  Picoseconds time{0};
  call_once(Benchmark::barrier, endpoint, {}, {});
  if (endpoint.rank() == 0) endpoint.compute(std::chrono::milliseconds{1});
  for (int round = 0; round < 2; ++round) {
    call_once(Benchmark::barrier, endpoint, {}, {});
    const Picoseconds start = endpoint.now();
    call_once(observation.benchmark, endpoint, out, in);
    time = endpoint.now() - start;
  }
  endpoint.forget_memory(out);
  endpoint.forget_memory(in);
  return time;
}

double figure_from_times(const Observation& observation, const JobResult& result) {
  double total_us = 0;
  double slowest_us = 0;
  for (const std::string& report : result.reports) {
    const double time_us =
        std::chrono::duration<double, std::micro>{Picoseconds{std::stoll(report)}}.count();
    total_us += time_us;
    slowest_us = std::max(slowest_us, time_us);
  }
  const double ranks = observation.setup.ranks;
  if (observation.benchmark == Benchmark::pair_rate)
    return pair_rate_rounds * ranks * ranks / 4 / slowest_us;
  return observation.setup.times_slowest_rank ? slowest_us : total_us / ranks;
}

}  // namespace

Repetition field_program(const Observation& observation) {
  return {
      [observation](Endpoint& endpoint) {
        return std::to_string(time_second_call(observation, endpoint).count());
      },
      [observation](const JobResult& result) { return figure_from_times(observation, result); }};
}

}  // namespace pollab::calibration
