#include "pollab/experiments/results/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <vector>

namespace pollab {
namespace {

namespace stats = boost::math::statistics;

double half_width(double standard_error, std::size_t samples) {
  const boost::math::students_t distribution(static_cast<double>(samples - 1));
  return quantile(distribution, 0.975) * standard_error;
}

double half_width_of_mean(const std::vector<double>& samples) {
  const double variance = stats::sample_variance(samples) / static_cast<double>(samples.size());
  return half_width(std::sqrt(variance), samples.size());
}

// A real run's iterations share that run's placement and clock speed, so their scatter understates
// the scatter between runs. Only the simulator's may stand in for repetitions.
std::optional<double> half_width_within_run(const Timings& timings) {
  if (!timings.simulated || !timings.standard_error_us || timings.samples < 2) return {};
  return half_width(*timings.standard_error_us, timings.samples);
}

std::optional<double> log_half_width_of_one_pair(const Timings& timings, const Timings& baseline) {
  const std::optional<double> own = half_width_within_run(timings);
  const std::optional<double> other = half_width_within_run(baseline);
  if (!own && !other) return std::nullopt;
  return std::hypot(own.value_or(0) / mean_time_us(timings),
                    other.value_or(0) / mean_time_us(baseline));
}

std::vector<double> log_times_of(const Timings& timings) {
  std::vector<double> logs;
  for (const auto& timing : timings.time_us) {
    if (timing.second > 0) logs.push_back(std::log(timing.second));
  }
  return logs;
}

std::vector<double> values_in(const Samples& samples) {
  std::vector<double> values;
  for (const auto& sample : samples) values.push_back(sample.second);
  return values;
}

}  // namespace

double mean_time_us(const Timings& timings) {
  if (timings.time_us.size() == 1) return timings.time_us.begin()->second;
  const std::vector<double> logs = log_times_of(timings);
  return logs.empty() ? 0 : std::exp(stats::mean(logs));
}

std::optional<Interval> interval_of_mean(const Timings& timings) {
  const double mean = mean_time_us(timings);
  if (const std::vector<double> logs = log_times_of(timings); logs.size() > 1) {
    const double factor = std::exp(half_width_of_mean(logs));
    return Interval{mean / factor, mean * factor};
  }
  const std::optional<double> half = half_width_within_run(timings);
  if (!half) return std::nullopt;
  return Interval{std::max(0.0, mean - *half), mean + *half};
}

std::optional<Ratio> paired_ratio(const Timings& timings, const Timings& baseline) {
  std::vector<double> logs;
  for (const auto& [repetition, time_us] : timings.time_us) {
    const auto other = baseline.time_us.find(repetition);
    if (other == baseline.time_us.end() || time_us <= 0 || other->second <= 0) continue;
    logs.push_back(std::log(time_us / other->second));
  }
  if (logs.empty()) return std::nullopt;

  const double centre = stats::mean(logs);
  const std::optional<double> half =
      logs.size() > 1 ? half_width_of_mean(logs) : log_half_width_of_one_pair(timings, baseline);
  if (!half) return Ratio{.value = std::exp(centre), .clear = timings.simulated && centre != 0};
  return Ratio{.value = std::exp(centre),
               .interval = Interval{std::exp(centre - *half), std::exp(centre + *half)},
               .clear = std::abs(centre) > *half};
}

double mean_of_samples(const Samples& samples) {
  return stats::mean(values_in(samples));
}

std::optional<Interval> interval_of_mean(const Samples& samples) {
  if (samples.size() < 2) return std::nullopt;
  const double mean = mean_of_samples(samples);
  const double half = half_width_of_mean(values_in(samples));
  return Interval{mean - half, mean + half};
}

std::optional<Difference> paired_difference(const Samples& samples, const Samples& baseline) {
  std::vector<double> differences;
  for (const auto& [repetition, value] : samples) {
    if (const auto other = baseline.find(repetition); other != baseline.end())
      differences.push_back(value - other->second);
  }
  if (differences.empty()) return std::nullopt;
  if (differences.size() == 1) return Difference{.value = differences.front()};
  return Difference{stats::mean(differences), half_width_of_mean(differences)};
}

}  // namespace pollab
