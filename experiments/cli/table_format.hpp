// The --format option of a command whose output is one table.
#pragma once

#include <fmt/core.h>

#include <string>

#include "pollab/experiments/cli/command.hpp"
#include "pollab/experiments/results/table.hpp"

namespace pollab {

class TableFormat {
 public:
  void declare(OptionList& options) {
    options.push_back({.name = "--format",
                       .target = &name_,
                       .help = "How to print the results",
                       .value_name = "FORMAT",
                       .choices = {"table", "csv", "json"}});
  }

  /// Whether sentences and further tables may follow on standard output.
  [[nodiscard]] bool for_people() const { return name_ == "table"; }

  void print(const Table& table) const {
    if (name_ == "table") fmt::print("{}", format_aligned(table));
    if (name_ == "csv") fmt::print("{}", format_csv(table));
    if (name_ == "json") fmt::print("{}", format_json(table));
  }

 private:
  std::string name_ = "table";
};

}  // namespace pollab
