// A line of rows.jsonl. Parsing throws InputError with the cause; the caller adds the file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

class JsonMember;

/// One line, which keeps every figure exactly.
[[nodiscard]] std::string row_to_json(const Row& row);
/// A whole line for each.
[[nodiscard]] std::string rows_to_json(const std::vector<Row>& rows);
[[nodiscard]] Row row_from_json(std::string_view text);
[[nodiscard]] std::string outcome_to_json(const RunOutcome& outcome);
[[nodiscard]] RunOutcome outcome_from_json(std::string_view text);
[[nodiscard]] RunOutcome outcome_from_json(const JsonMember& json);

}  // namespace pollab
