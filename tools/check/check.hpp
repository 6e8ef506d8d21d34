// Looks for a correct program that a polling strategy gets wrong: see docs/extending/checking.md.
#pragma once

#include <set>

#include "pollab/tools/check/shrinker.hpp"

namespace pollab::check {

struct Plan {
  EngineConfig engine;
  /// The dotted keys of `engine` that the user has set. The check draws the others.
  std::set<std::string> fixed_keys;
  std::uint64_t seed = 1;
  /// Programs are numbered from 1. Each depends only on the seed, its number and the settings.
  std::uint64_t first_program = 1;
  std::uint64_t programs = 1000;
  scripted::Defects defects;
};

struct Counterexample {
  std::uint64_t program_number = 0;
  FailingTrial failing;
};

struct Findings {
  /// Of the programs that passed.
  Coverage coverage;
  /// The first program that failed, shrunk.
  std::optional<Counterexample> counterexample;
};

/// Throws InputError if the settings or the strategy cannot be checked.
[[nodiscard]] Findings run_check(const Plan& plan);

/// The findings, for a person. It ends in a newline.
[[nodiscard]] std::string describe(const Plan& plan, const Findings& findings);

}  // namespace pollab::check
