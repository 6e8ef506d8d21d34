#include "pollab/experiments/results/verdict/score.hpp"

#include <algorithm>
#include <cmath>

namespace pollab {
namespace {

/// The least that a difference is taken as a share of.
double floor_of(const Score& score) {
  constexpr double last_printed_digit = 1e-6;
  switch (score.measure.floor) {
    case Measure::Floor::one:
      return 1;
    case Measure::Floor::time:
      return std::max(mean_time_us(score.timings), last_printed_digit);
    case Measure::Floor::none:
      break;
  }
  return last_printed_digit;
}

std::optional<Contrast> contrast_times(const Score& score, const Score& other) {
  const std::optional<Ratio> ratio = paired_ratio(score.timings, other.timings);
  if (!ratio) return std::nullopt;
  return Contrast{.difference = score.mean - other.mean,
                  .ratio = ratio,
                  .worse_by = ratio->value - 1,
                  .distance = (ratio->value - 1) / std::min(ratio->value, 1.0),
                  .clear = ratio->clear};
}

/// A lone simulated run may know how its time scatters, and so how the figures do that follow it.
std::optional<double> half_width_from_time(const Score& score) {
  const std::optional<Interval> time = interval_of_mean(score.timings);
  if (!time || score.samples.size() > 1) return std::nullopt;
  const double half_us = time->high - mean_time_us(score.timings);
  if (score.measure.floor == Measure::Floor::time) return half_us;
  if (score.measure.column != "bandwidth_mb_s") return std::nullopt;
  return score.mean * half_us / mean_time_us(score.timings);
}

std::optional<Difference> difference_between(const Score& score, const Score& other) {
  std::optional<Difference> paired = paired_difference(score.samples, other.samples);
  const std::optional<double> own = half_width_from_time(score);
  const std::optional<double> others = half_width_from_time(other);
  if (paired && score.timings.simulated && other.timings.simulated && (own || others))
    paired->half_width = std::hypot(own.value_or(0), others.value_or(0));
  return paired;
}

std::optional<Contrast> contrast_figures(const Score& score, const Score& other) {
  const std::optional<Difference> paired = difference_between(score, other);
  if (!paired) return std::nullopt;
  const Measure& measure = score.measure;
  const bool is_exact = measure.steady || (score.timings.simulated && other.timings.simulated);
  const double cost = measure.as_cost(paired->value);
  const double floor = std::min(floor_of(score), floor_of(other));
  Contrast result{
      .difference = paired->value,
      .worse_by = cost / std::max(std::abs(other.mean), floor),
      .distance = cost / std::max(std::min(std::abs(score.mean), std::abs(other.mean)), floor),
      .clear = paired->half_width ? std::abs(cost) > *paired->half_width : is_exact && cost != 0};
  if (measure.floor == Measure::Floor::time || other.mean <= 0 || score.mean < 0) return result;
  const double ratio = 1 + paired->value / other.mean;
  result.ratio = Ratio{.value = ratio, .clear = result.clear};
  if (paired->half_width) {
    const double half = *paired->half_width / other.mean;
    result.ratio->interval = Interval{std::max(0.0, ratio - half), ratio + half};
  }
  return result;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view names[] = {
      "baseline", "faster", "slower", "no clear difference", "infeasible", "not compared",
      "better",   "worse",  "trade"};
  return names[static_cast<std::size_t>(verdict)];
}

Verdict overall_verdict(const std::vector<Verdict>& verdicts) {
  if (verdicts.empty()) return Verdict::not_compared;
  if (verdicts.size() == 1) return verdicts.front();
  const bool gains = std::ranges::any_of(verdicts, is_ahead);
  if (std::ranges::any_of(verdicts, is_behind)) return gains ? Verdict::trade : Verdict::worse;
  if (gains) return Verdict::better;
  return std::ranges::count(verdicts, Verdict::not_compared) > 0 ? Verdict::not_compared
                                                                 : Verdict::unclear;
}

std::optional<Score> make_score(const Measure& measure, const std::vector<const Row*>& repetitions,
                                const Timings& timings) {
  Score score{.measure = measure, .timings = timings};
  for (const Row* row : repetitions) {
    if (const std::optional<double> value = value_of(measure, *row))
      score.samples[row->run.repetition] = *value;
    score.blind |= row->outcome.blind_to_polling && !measure.steady;
  }
  if (score.samples.empty()) return std::nullopt;
  score.mean = measure.is_time() ? mean_time_us(timings) : mean_of_samples(score.samples);
  score.interval = measure.is_time() ? interval_of_mean(timings) : interval_of_mean(score.samples);
  return score;
}

std::optional<Contrast> contrast(const std::optional<Score>& score,
                                 const std::optional<Score>& other, double tolerance) {
  if (!score || !other) return std::nullopt;
  const bool is_time = score->measure.is_time();
  std::optional<Contrast> result =
      is_time ? contrast_times(*score, *other) : contrast_figures(*score, *other);
  if (!result) return result;
  if (!result->clear || std::abs(result->distance) < tolerance) {
    result->verdict = score->blind || other->blind ? Verdict::not_compared : Verdict::unclear;
  } else if (result->distance < 0) {
    result->verdict = is_time ? Verdict::faster : Verdict::better;
  } else {
    result->verdict = is_time ? Verdict::slower : Verdict::worse;
  }
  return result;
}

}  // namespace pollab
