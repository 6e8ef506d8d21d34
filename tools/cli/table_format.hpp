// The --format option of a command whose results are one table.
#pragma once

#include <fmt/core.h>

#include <string>

#include "pollab/experiments/results/table.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {

[[nodiscard]] inline Option format_option(std::string& name,
                                          std::string help = "How to print the results") {
  return {.name = "--format",
          .target = &name,
          .help = std::move(help),
          .value_name = "FORMAT",
          .choices = {"table", "csv", "json"}};
}

class TableFormat {
 public:
  void declare(OptionList& options) { options.push_back(format_option(name_)); }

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
