// Means and ratios of timings, with 95% confidence intervals.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace pollab {

struct Interval {
  double low = 0;
  double high = 0;
};

/// A figure by repetition.
using Samples = std::map<std::uint32_t, double>;

/// One variant's timings at one point.
struct Timings {
  /// By repetition. Equal repetitions of two variants ran with the same seed.
  std::map<std::uint32_t, double> time_us;
  /// Whether they are simulated, with no noise or measured computation.
  bool simulated = false;
  /// Of a lone simulated timing, from this many independent samples within it.
  std::optional<double> standard_error_us;
  std::size_t samples = 0;
};

/// Geometric, so that a ratio of two means is the ratio that pairing gives.
[[nodiscard]] double mean_time_us(const Timings& timings);

/// From the repetitions, or from the iterations of a lone simulated one.
[[nodiscard]] std::optional<Interval> interval_of_mean(const Timings& timings);

struct Ratio {
  double value = 1;
  std::optional<Interval> interval;
  /// Whether it differs from 1 beyond chance. One real run never does; one simulated run with no
  /// random part does unless the times are equal.
  bool clear = false;
};

/// The geometric mean of the ratios of equal repetitions, with Student's interval on their
/// logarithms. Nothing if no pair has two times above zero.
[[nodiscard]] std::optional<Ratio> paired_ratio(const Timings& timings, const Timings& baseline);

/// Arithmetic, and of at least one sample.
[[nodiscard]] double mean_of_samples(const Samples& samples);

/// Student's. Nothing for a lone sample.
[[nodiscard]] std::optional<Interval> interval_of_mean(const Samples& samples);

struct Difference {
  double value = 0;
  /// Of Student's interval. Nothing for a lone pair.
  std::optional<double> half_width;
};

/// The mean of the differences of equal repetitions. Nothing if there are none.
[[nodiscard]] std::optional<Difference> paired_difference(const Samples& samples,
                                                          const Samples& baseline);

}  // namespace pollab
