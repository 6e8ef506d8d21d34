#include "pollab/tools/cli/format_rows.hpp"

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/path/path_tables.hpp"
#include "pollab/experiments/results/summary.hpp"

namespace pollab {

std::string format_rows(const Results& results, const std::string& format, bool with_paths) {
  if (format == "table") return format_run_summary(results.record, compare(results));
  Table rows = tabulate_rows(results);
  if (with_paths) add_path_columns(rows, results, format == "json");
  return format == "json" ? format_json(rows) : format_csv(rows);
}

}  // namespace pollab
