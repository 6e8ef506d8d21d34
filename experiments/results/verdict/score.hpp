// One variant's figure on one measure, and how two such figures compare.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/statistics.hpp"
#include "pollab/experiments/results/verdict/measure.hpp"

namespace pollab {

/// Time is `faster` or `slower`, and all else `better` or `worse`. A `trade` is better on one
/// measure and worse on another. A tie is `unclear`.
enum class Verdict : std::uint8_t {
  baseline,
  faster,
  slower,
  unclear,
  infeasible,
  not_compared,
  better,
  worse,
  trade
};

/// As in "no clear difference".
[[nodiscard]] std::string_view verdict_name(Verdict verdict);

[[nodiscard]] inline bool is_ahead(Verdict verdict) {
  return verdict == Verdict::faster || verdict == Verdict::better;
}

[[nodiscard]] inline bool is_behind(Verdict verdict) {
  return verdict == Verdict::slower || verdict == Verdict::worse;
}

/// The verdicts on several measures, as one.
[[nodiscard]] Verdict overall_verdict(const std::vector<Verdict>& verdicts);

struct Score {
  Measure measure;
  /// Geometric for time, and otherwise arithmetic, since other figures can be zero or less.
  double mean = 0;
  std::optional<Interval> interval;
  Samples samples;
  /// Of the same runs.
  Timings timings;
  /// See `RunOutcome::blind_to_polling`. A steady measure never is.
  bool blind = false;
};

/// Nothing unless one of the rows reports the measure.
[[nodiscard]] std::optional<Score> make_score(const Measure& measure,
                                              const std::vector<const Row*>& repetitions,
                                              const Timings& timings);

/// A score set against another.
struct Contrast {
  /// Its mean less the other's.
  double difference = 0;
  /// Its mean over the other's. Nothing if the measure is itself a difference, or that is zero.
  std::optional<Ratio> ratio;
  /// How much worse it is, as a share of the other. Negative if it is better.
  double worse_by = 0;
  /// The same as a share of the smaller of the two, so that the order does not change its size.
  double distance = 0;
  /// Whether the difference is beyond chance, however small.
  bool clear = false;
  /// Takes the tolerance into account. Where a score is blind, a tie is `not_compared`.
  Verdict verdict = Verdict::unclear;
};

/// Nothing if either is missing, or they have no repetition in common.
[[nodiscard]] std::optional<Contrast> contrast(const std::optional<Score>& score,
                                               const std::optional<Score>& other, double tolerance);

}  // namespace pollab
