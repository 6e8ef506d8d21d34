// Comparisons of made-up timings, whose right answers can be worked out by hand.
#include "pollab/experiments/results/comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <utility>

#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/verdict/measure_notices.hpp"

namespace pollab {
namespace {

Timings repeated(const std::vector<double>& times_us) {
  Timings timings;
  for (const double time_us : times_us)
    timings.time_us[static_cast<std::uint32_t>(timings.time_us.size() + 1)] = time_us;
  return timings;
}

/// One exact simulated time for each variant at each size.
Results sweep_over_ranks(const std::vector<std::pair<Rank, std::vector<double>>>& cells) {
  Results results{.record = {.axes = {"ranks"}}};
  results.record.variants.resize(cells.front().second.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const auto& [ranks, times_us] = cells[cell];
    for (std::size_t variant = 0; variant < times_us.size(); ++variant) {
      results.rows.push_back({.run = {results.rows.size(), cell, variant},
                              .ranks = ranks,
                              .coordinates = {{std::to_string(ranks), ranks}},
                              .outcome = {.measurement = {.time_us = times_us[variant]}}});
    }
  }
  return results;
}

TEST(PairedRatio, HasStudentsIntervalOnTheLogarithms) {
  // The logarithms are 0, 1 and 2: mean 1, deviation 1, and t is 4.302653 for two degrees.
  const Ratio ratio =
      *paired_ratio(repeated({5, 7 * std::exp(1), std::exp(2)}), repeated({5, 7, 1}));
  EXPECT_NEAR(std::log(ratio.value), 1, 1e-9);
  EXPECT_NEAR(std::log(ratio.interval->high), 1 + 4.302653 / std::sqrt(3), 1e-5);
  EXPECT_FALSE(ratio.clear);
}

TEST(PairedRatio, SeesASmallDifferenceUnderNoiseThatThePairsShare) {
  const Timings baseline = repeated({1, 5, 20});
  const Timings slower = repeated({1.021, 5.1, 20.38});
  const Ratio ratio = *paired_ratio(slower, baseline);
  EXPECT_TRUE(ratio.clear);
  EXPECT_NEAR(ratio.value, mean_time_us(slower) / mean_time_us(baseline), 1e-12);
}

TEST(PairedRatio, CallsEqualVariantsDifferentOneTimeInTwenty) {
  std::mt19937 random{1};
  std::lognormal_distribution<double> noise{0, 0.3};
  const auto five = [&] {
    return repeated({noise(random), noise(random), noise(random), noise(random), noise(random)});
  };
  int clear = 0;
  for (int trial = 0; trial < 2000; ++trial) clear += paired_ratio(five(), five())->clear ? 1 : 0;
  EXPECT_NEAR(clear, 100, 30);
}

TEST(PairedRatio, TrustsTheScatterWithinOneRunOnlyIfItIsSimulated) {
  Timings baseline{.time_us = {{1, 1.0}}, .standard_error_us = 0.01, .samples = 1000};
  Timings slower = baseline;
  slower.time_us[1] = 1.1;
  EXPECT_FALSE(paired_ratio(slower, baseline)->clear);
  baseline.simulated = slower.simulated = true;
  EXPECT_TRUE(paired_ratio(slower, baseline)->clear);
  slower.time_us[1] = 1.02;
  EXPECT_FALSE(paired_ratio(slower, baseline)->clear);
}

TEST(Comparison, InterpolatesACrossoverWhateverTheOrderOfTheSizes) {
  const Comparison comparison =
      compare(sweep_over_ranks({{200, {2, 5}}, {2, {2, 0.5}}, {100, {2, 1}}}));
  ASSERT_EQ(comparison.series.at(0).crossovers.size(), 1U);
  const Crossover& crossover = comparison.series[0].crossovers[0];
  EXPECT_TRUE(crossover.starts_faster);
  EXPECT_DOUBLE_EQ(crossover.estimate, 125);
}

TEST(Findings, RoundAnEstimateOnlyAsFarAsKeepsItBetweenItsSizes) {
  const auto place = [](Rank before, Rank after) {
    const Results results = sweep_over_ranks({{before, {2, 1}}, {after, {2, 3}}});
    return describe_place(compare(results).series.at(0).crossovers.at(0));
  };
  EXPECT_EQ(place(128, 256), "between 128 and 256 (190 by interpolation)");
  EXPECT_EQ(place(1024, 1056), "between 1024 and 1056 (1040 by interpolation)");
}

TEST(Notices, SayWhenVerbsMeasuredOnlySharedMemory) {
  Results results = sweep_over_ranks({{4, {1}}});
  results.record.backend = backend_named("verbs");
  results.rows[0].outcome.ranks_per_node = 2;
  EXPECT_TRUE(notices_of_unused_device(results).empty());
  results.rows[0].outcome.ranks_per_node = 4;
  EXPECT_EQ(notices_of_unused_device(results).size(), 1U);
  results.record.backend = backend_named("shm");
  EXPECT_TRUE(notices_of_unused_device(results).empty());
}

TEST(Notices, NameTheFirstRunWhoseLoopsWereStretched) {
  Results results = sweep_over_ranks({{2, {1}}, {4, {1}}});
  results.record.backend = backend_named("shm");
  results.record.settings["engine.fast_path"] = {"off"};
  results.record.settings["platform.profile"] = {};
  results.record.settings["workload.pattern"] = {"program"};
  EXPECT_TRUE(notices_about(results).empty());
  results.rows[1].outcome.measurement.counters.skipped_tests = 1;
  EXPECT_NE(notices_about(results).at(0).find("at ranks=4"), std::string::npos);
}

TEST(Comparison, FindsNoCrossoverWhereTwoVariantsMerelyTouch) {
  const Comparison comparison = compare(sweep_over_ranks({{2, {2, 1}}, {4, {2, 2}}, {8, {2, 1}}}));
  EXPECT_TRUE(comparison.series.at(0).crossovers.empty());
  EXPECT_EQ(comparison.cells[1].leaders.size(), 2U);
}

TEST(Comparison, NamesOnlyThoseThatStayCloseBehindAllAlongALead) {
  Results results = sweep_over_ranks({{2, {1, 1.005, 1.005}}, {4, {1, 1.5, 1.009}}});
  results.record.scenario.judging.tolerance = 0;
  EXPECT_EQ(compare(results).series.at(0).leads.at(0).close_behind, std::vector<std::size_t>{2});
}

TEST(Comparison, FindsNoCrossoverWithinTheTolerance) {
  const Comparison comparison = compare(sweep_over_ranks({{2, {1, 0.995}}, {4, {1, 1.005}}}));
  EXPECT_TRUE(comparison.series.at(0).crossovers.empty());
  EXPECT_EQ(comparison.series[0].leads.size(), 1U);
}

TEST(Comparison, TurnsRoundForAMeasureWhereHigherIsBetter) {
  Results results = sweep_over_ranks({{2, {2, 4}}, {6, {2, 0.5}}});
  results.record.scenario.judging.measures = {"bandwidth_mb_s"};
  for (Row& row : results.rows)
    row.outcome.measurement.bandwidth_mb_s = std::exchange(row.outcome.measurement.time_us, 1);
  const Comparison comparison = compare(results);
  EXPECT_EQ(comparison.cells[0].entries[1].verdict, Verdict::better);
  EXPECT_EQ(comparison.cells[1].winner, 0U);
  EXPECT_TRUE(comparison.series.at(0).crossovers.at(0).starts_faster);
  EXPECT_DOUBLE_EQ(comparison.standings.at(0).worst_distance, 1);
  EXPECT_DOUBLE_EQ(comparison.standings.at(1).worst_distance, 3);
}

TEST(Comparison, JudgesACountOfZeroAndLetsALaterMeasureBreakATie) {
  Results results = sweep_over_ranks({{2, {1, 1.001}}});
  results.record.scenario.judging.measures = {"time_us", "interrupts"};
  results.rows[0].outcome.measurement.counters.interrupts = 200;
  const Cell cell = compare(results).cells.at(0);
  EXPECT_EQ(cell.entries[1].verdict, Verdict::better);
  EXPECT_EQ(cell.leaders, std::vector<std::size_t>{1});
  EXPECT_EQ(cell.winner, 1U);
}

TEST(Comparison, DoubtsAWakeLatencyAsMuchAsTheTimeThatItIsPartOf) {
  Results results = sweep_over_ranks({{2, {56, 54, 6}}});
  results.record.scenario.judging.measures = {"wake_latency_us"};
  for (Row& row : results.rows) {
    Measurement& run = row.outcome.measurement;
    run.extras["wake_latency_us"] = run.time_us - 1;
    run.standard_error_us = 2;
    row.iterations = 64;
  }
  const Cell cell = compare(results).cells.at(0);
  EXPECT_EQ(cell.entries[1].verdict, Verdict::unclear);
  EXPECT_EQ(cell.entries[2].verdict, Verdict::better);
}

TEST(Comparison, CallsNoTieBetweenRunsThatAreBlindToPolling) {
  Results results = sweep_over_ranks({{2, {1, 1, 2}}});
  for (Row& row : results.rows) row.outcome.blind_to_polling = true;
  const Comparison comparison = compare(results);
  EXPECT_EQ(comparison.cells.at(0).entries[1].verdict, Verdict::not_compared);
  EXPECT_EQ(comparison.cells[0].entries[2].verdict, Verdict::slower);
  EXPECT_NE(findings_of(results.record, comparison).at(0).sentences.find("no verdict between"),
            std::string::npos);
}

TEST(Notices, SayWhatToSetWhereMeasuredComputationHidesADifference) {
  Results results = sweep_over_ranks({{2, {100, 100}}});
  results.record.settings = {{"workload.pattern", {"program"}}, {"platform.compute_scale", {1.0}}};
  for (const std::uint32_t repetition : {2U, 3U}) {
    for (Row row : {results.rows[0], results.rows[1]}) {
      row.run.repetition = repetition;
      results.rows.push_back(row);
    }
  }
  EXPECT_TRUE(notices_of_measures(results).empty());
  results.rows.back().outcome.measurement.time_us = 115;
  const std::string advice = notices_of_measures(results).at(0);
  EXPECT_NE(advice.find("platform.compute_scale=0"), std::string::npos);
  EXPECT_NE(advice.find("repetitions=59 "), std::string::npos) << advice;
}

TEST(Comparison, RanksByTheGeometricMeanDistanceFromEachBest) {
  const Comparison comparison = compare(sweep_over_ranks({{2, {1, 1.21}}, {4, {40, 10}}}));
  const Standing& first = comparison.standings.at(0);
  const Standing& second = comparison.standings.at(1);
  EXPECT_EQ(first.variant, 1U);
  EXPECT_NEAR(first.mean_distance, 0.1, 1e-9);
  EXPECT_NEAR(first.worst_distance, 0.21, 1e-9);
  EXPECT_NEAR(second.mean_distance, 1, 1e-9);
  EXPECT_NEAR(second.worst_distance, 3, 1e-9);
  EXPECT_EQ(second.worst_cell, 1U);
}

}  // namespace
}  // namespace pollab
