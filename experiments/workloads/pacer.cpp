#include "pollab/experiments/workloads/pacer.hpp"

#include <algorithm>
#include <array>

namespace pollab::workloads {

Picoseconds measure_pass(Session& session, Rank source) {
  Endpoint& endpoint = session.endpoint;
  constexpr Tag never_sent = 1;
  const Request receive = endpoint.irecv({}, {source, never_sent, setup_context});
  // The median passes over a pass that found a stray packet, or lost its core.
  std::array<Picoseconds, 7> passes{};
  for (Picoseconds& pass : passes)
    pass = session.duration_of([&] { endpoint.progress({&receive, 1}); });
  endpoint.cancel(receive);
  endpoint.wait(receive);
  std::sort(passes.begin(), passes.end());
  return passes[passes.size() / 2];
}

Picoseconds waiting_period(const EngineConfig& config, Picoseconds pass) {
  // A yield cannot be timed from here. Several times what one takes spreads the phase as well.
  constexpr std::chrono::microseconds some_yields{4};
  if (config.wait == WaitMode::yield) return pass + some_yields;
  return config.wait == WaitMode::sleep ? pass + config.sleep_interval : pass;
}

void Pacer::pause(std::optional<Picoseconds> landmark) {
  if (periods_ == 0 || period_ <= Picoseconds{0}) return;
  // In this order, a block that is cut short is spread evenly too.
  constexpr std::array<std::int64_t, block> places = {0, 4, 2, 6, 1, 5, 3, 7};
  const std::int64_t place = places[pauses_++ % block];

  const Picoseconds now = session_.endpoint.now();
  if (place == 0) block_origin_ = landmark.value_or(now) + Picoseconds{draw_below(period_.count())};
  const Picoseconds phase = block_origin_ + period_ * place / std::int64_t{block};
  const Picoseconds until_phase = ((phase - now) % period_ + period_) % period_;
  session_.pause(until_phase + period_ * draw_below(periods_), period_);
}

std::int64_t Pacer::draw_below(std::int64_t end) {
  return static_cast<std::int64_t>(mix(session_.seed, draws_++) % static_cast<std::uint64_t>(end));
}

}  // namespace pollab::workloads
