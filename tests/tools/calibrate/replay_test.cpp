#include "pollab/tools/calibrate/replay.hpp"

#include <gmock/gmock.h>

namespace pollab::calibration {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// One point, with each repetition's time for two variants.
Results results_of(Backend backend, const std::vector<double>& full_us,
                   const std::vector<double>& targeted_us) {
  Results results{.record = {.backend = backend, .variants = {{"full"}, {"targeted"}}}};
  for (const std::size_t variant : {0U, 1U}) {
    std::uint32_t repetition = 0;
    for (const double time_us : variant == 0 ? full_us : targeted_us) {
      results.rows.push_back(
          {.run = {.index = results.rows.size(), .variant = variant, .repetition = ++repetition},
           .ranks = 2,
           .outcome = {.measurement = {.time_us = time_us}}});
    }
  }
  return results;
}

std::vector<std::string> findings_on(const std::vector<double>& real_full_us,
                                     const std::vector<double>& real_targeted_us) {
  return judge_agreement(results_of(backend_named("shm"), real_full_us, real_targeted_us),
                         results_of(backend_named("sim"), {2, 2, 2}, {1, 1, 1}))
      .findings;
}

TEST(RealRunValidation, SameWinnerAgreesAndErrorsAreAgainstTheLowerQuartile) {
  const std::vector<std::string> findings =
      findings_on({2.6, 2.5, 2.4, 2.7, 2.8}, {1, 0.9, 1.1, 1.2, 1.3});
  EXPECT_THAT(findings, Contains(HasSubstr("median error is 10.0% and the worst 20.0%")));
  EXPECT_THAT(findings, Contains(HasSubstr("agrees at 1 of 1 points, and disagrees at 0")));
  EXPECT_THAT(findings, Not(Contains(HasSubstr("slower state"))));
}

TEST(RealRunValidation, ASlowerStateThatLastsMostOfTheRunIsReportedAndLeftOut) {
  const std::vector<std::string> findings = findings_on({4, 4, 2, 4, 2}, {2, 2, 1, 2, 1});
  EXPECT_THAT(findings, Contains(HasSubstr("median error is 0.0%")));
  EXPECT_THAT(findings, Contains(HasSubstr("60% of the repetitions took about 2.0 times as long")));
}

TEST(RealRunValidation, ClearlyDifferentWinnerDisagrees) {
  EXPECT_THAT(findings_on({1, 1.01, 0.99}, {2, 2.01, 1.99}),
              Contains(HasSubstr("full really won, and targeted wins in the simulator")));
}

TEST(RealRunValidation, NoisyDifferenceIsTooCloseToCall) {
  EXPECT_THAT(findings_on({1, 1.3, 0.8}, {1.2, 1, 1}),
              Contains(HasSubstr("agrees at 0 of 1 points, and disagrees at 0; at 1")));
}

}  // namespace
}  // namespace pollab::calibration
