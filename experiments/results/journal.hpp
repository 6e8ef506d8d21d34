// rows.jsonl, read back and held against the record that it goes with.
#pragma once

#include <filesystem>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// In the order of `Run::index`, and none if there is no such file. Throws InputError, with file,
/// line and remedy, if a row is damaged or does not fit the record.
[[nodiscard]] std::vector<Row> read_journal(const std::filesystem::path& path,
                                            const RunRecord& record);

/// Such a row is tried again by --resume.
[[nodiscard]] inline bool ended_in_error(const Row& row) {
  return row.outcome.status == JobStatus::error;
}

}  // namespace pollab
