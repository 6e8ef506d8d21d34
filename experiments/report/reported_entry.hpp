// One variant at one point, with all that the report draws on for it.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

struct ReportedEntry {
  const RunRecord& record;
  const Cell& cell;
  const Entry& entry;
  const std::vector<const Row*>& repetitions;
};

/// Finds each entry's rows. The results must outlive it.
class ReportedEntries {
 public:
  explicit ReportedEntries(const Results& results) : record_(results.record) {
    for (const Row& row : results.rows) rows_[{row.run.cell, row.run.variant}].push_back(&row);
  }

  [[nodiscard]] ReportedEntry at(const Cell& cell, const Entry& entry) const {
    return {record_, cell, entry, rows_.at({cell.number, entry.variant})};
  }

 private:
  const RunRecord& record_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<const Row*>> rows_;
};

}  // namespace pollab
