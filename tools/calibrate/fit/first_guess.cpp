#include "pollab/tools/calibrate/fit/first_guess.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "pollab/engine/packet.hpp"
#include "pollab/tools/calibrate/fit/stages.hpp"
#include "pollab/tools/calibrate/outliers.hpp"
#include "pollab/tools/calibrate/parameters.hpp"

namespace pollab::calibration {
namespace {

void place_inline_limit(Profile& profile, const Observations& observations) {
  Observations latencies;
  for (const Observation& seen : observations) {
    if (!is_plain_pair(seen) || seen.benchmark != Benchmark::latency) continue;
    if (latencies.empty() || latencies.front().setup == seen.setup) latencies.push_back(seen);
  }
  // A row that is only a little out of line would pass for the step.
  constexpr double least_step_factor = 1.08;
  remove_outliers(latencies, least_step_factor);
  const std::optional<Step> step = find_inline_step(latencies);
  if (!step) return;
  const double middle =
      static_cast<double>(step->last_inline_bytes + step->first_fetched_bytes) / 2;
  set_magnitude(profile, "inline_limit", middle + sizeof(PacketHeader));
  set_origin(profile, "inline_limit", Origin::fitted,
             fmt::format("{}: latency steps up between {} and {} bytes", latencies.front().series,
                         step->last_inline_bytes, step->first_fetched_bytes));
}

void guess_bandwidths(Profile& profile, const Observations& observations) {
  double peak_gb_s = 0;
  for (const Observation& seen : observations) {
    if (!is_plain_pair(seen) || !shows_full_rate(seen)) continue;
    const double mb_s = seen.benchmark == Benchmark::bandwidth
                            ? seen.measured
                            : static_cast<double>(seen.bytes) / seen.measured;
    peak_gb_s = std::max(peak_gb_s, mb_s / 1000);
  }
  if (peak_gb_s == 0) return;
  const double headroom =
      magnitude(profile, "pcie_bandwidth") / magnitude(profile, "link_bandwidth");
  set_magnitude(profile, "link_bandwidth", peak_gb_s);
  set_magnitude(profile, "pcie_bandwidth", peak_gb_s * std::max(headroom, 1.1));
}

double message_time_ps(const Observation& stream) {
  return 1e6 * static_cast<double>(stream.bytes) / stream.measured;
}

void admit_message_rate(Profile& profile, const Observations& observations) {
  for (const Observation& seen : observations) {
    if (!is_plain_pair(seen) || seen.benchmark != Benchmark::bandwidth || seen.bytes == 0) continue;
    const double message_ps = message_time_ps(seen);
    if (magnitude(profile, "message_gap") <= message_ps / 2) continue;
    set_magnitude(profile, "message_gap", message_ps / 2);
    set_origin(profile, "message_gap", Origin::assumed,
               "twice the message rate of one pair in " + seen.series);
  }
}

/// The mean time between short messages from one node, over the sizes, by the number of pairs.
std::map<Rank, double> message_times_ps(const Observations& observations) {
  std::map<Rank, std::vector<double>> logarithms;
  for (const Observation& seen : observations) {
    if (seen.benchmark != Benchmark::bandwidth || seen.setup.one_node() || seen.bytes > 128)
      continue;
    logarithms[seen.setup.ranks / 2].push_back(std::log(message_time_ps(seen)));
  }
  std::map<Rank, double> times;
  for (const auto& [pairs, values] : logarithms) {
    times[pairs] = std::exp(std::accumulate(values.begin(), values.end(), 0.0) /
                            static_cast<double>(values.size()));
  }
  return times;
}

/// While the rate grows in step with the pairs, the processors set it and the adapter is unseen.
void guess_saturated_rate(Profile& profile, const Observations& observations) {
  const std::map<Rank, double> times = message_times_ps(observations);
  if (!times.contains(1)) return;
  const auto& [pairs, time_ps] = *times.rbegin();
  if (time_ps > 1.4 * times.at(1) / pairs) set_magnitude(profile, "message_gap", time_ps);
}

/// Starts the cost at all that a doorbell adds to a ring's latency. Near zero, a step of the
/// optimiser's would change the time by less than the phase of a pass does.
void guess_doorbell_cost(Profile& profile, const Observations& observations) {
  std::vector<double> plain_us;
  std::vector<double> doorbell_us;
  for (const Observation& seen : observations) {
    if (seen.setup.one_node() && seen.setup.rings)
      (seen.setup.doorbells ? doorbell_us : plain_us).push_back(seen.measured);
  }
  if (plain_us.empty() || doorbell_us.empty()) return;
  set_magnitude(profile, "shm_doorbell_cost",
                1e6 * std::max(median(doorbell_us) - median(plain_us), 0.0));
}

}  // namespace

std::optional<Step> find_inline_step(const Observations& latencies) {
  constexpr std::uint64_t most_inline_bytes = 1024;
  double clearest_jump = 0.08;
  std::optional<Step> step;
  for (std::size_t next = 1; next + 1 < latencies.size(); ++next) {
    const Observation& before = latencies[next - 1];
    const Observation& after = latencies[next];
    const Observation& beyond = latencies[next + 1];
    if (after.bytes > most_inline_bytes) break;
    const double us_per_byte =
        (beyond.measured - after.measured) / static_cast<double>(beyond.bytes - after.bytes);
    const double explained_us =
        std::max(us_per_byte, 0.0) * static_cast<double>(after.bytes - before.bytes);
    const double jump = (after.measured - explained_us) / before.measured - 1;
    // No adapter inlines less than this, so a jump below it is noise.
    if (after.bytes < 32 || jump <= clearest_jump) continue;
    clearest_jump = jump;
    step = Step{before.bytes, after.bytes};
  }
  return step;
}

void make_first_guess(Profile& profile, const Observations& observations) {
  place_inline_limit(profile, observations);
  guess_bandwidths(profile, observations);
  admit_message_rate(profile, observations);
  guess_saturated_rate(profile, observations);
  guess_doorbell_cost(profile, observations);
}

}  // namespace pollab::calibration
