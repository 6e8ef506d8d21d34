// A search, from the defaults' first run to the confirmed best.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/tune/confirmation.hpp"

namespace pollab::tune {

struct TuningOptions {
  /// How many settings to run. Nothing for `default_trials`.
  std::optional<std::size_t> trials;
  std::uint32_t search_seed = 1;
  ConfirmationOptions confirmation;
};

struct Tuning {
  /// In the order of the search.
  std::vector<Trial> trials;
  /// How many different settings there are, if few enough to count.
  std::optional<std::size_t> distinct_settings;
  /// On the search's seeds, as the rivals are.
  Trial defaults;
  std::vector<Trial> rivals;
  /// A position in `trials`, and its confirmation. Nothing if no settings fit.
  std::optional<std::size_t> best;
  std::optional<Confirmation> confirmation;
  std::vector<std::string> notes;
};

/// Throws InputError if a run cannot be set up or saved.
[[nodiscard]] Tuning run_tuning(const Study& study, const Goal& goal, Runner& runner,
                                const TuningOptions& options);

}  // namespace pollab::tune
