// run.json. Parsing throws InputError with the member, the cause and the remedy; the caller adds
// the file.
#pragma once

#include <string>
#include <string_view>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// Of run.json, and of the rows that go with it.
inline constexpr int results_format_version = 1;

[[nodiscard]] std::string record_to_json(const RunRecord& record);
/// `origin` is what later messages about the scenario begin with.
[[nodiscard]] RunRecord record_from_json(std::string_view text, const std::string& origin);

/// The first place where two records describe different sweeps, as in "settings/seed". Empty if
/// they differ only in their shard, their model, or where their inputs were read from.
[[nodiscard]] std::string first_difference(const RunRecord& left, const RunRecord& right);

}  // namespace pollab
