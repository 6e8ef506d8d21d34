#include "pollab/experiments/results/algorithm_notices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "pollab/experiments/results/row_settings.hpp"

namespace pollab {
namespace {

struct SharingAlgorithm {
  /// As in "engine.allreduce=ring". Empty if the row names none that shares its data out.
  std::string setting;
  std::uint64_t least_bytes = 0;
};

/// The conditions are those of engine/collectives, for the workloads' 8-byte words.
SharingAlgorithm sharing_algorithm_of(const RunRecord& record, const Row& row,
                                      const std::string& workload) {
  const auto text = [&](const std::string& key) { return text_in_row(record, row, key); };
  auto members = static_cast<std::uint64_t>(row.ranks);
  if (text("engine.collective_levels") == "two-level") {
    const auto per_node = static_cast<std::uint64_t>(std::max(1, row.outcome.ranks_per_node));
    members = (members + per_node - 1) / per_node;
  }
  if (members < 2) return {};

  const std::string pattern = text(workload + "pattern");
  if (pattern == "bcast" && text("engine.broadcast") == "scatter-allgather")
    return {"engine.broadcast=scatter-allgather", members};
  if (pattern != "allreduce" &&
      (pattern != "overlap" || text(workload + "transfer") != "allreduce"))
    return {};
  const std::string asked = text("engine.allreduce");
  if (asked != "ring" && asked != "rabenseifner") return {};
  return {"engine.allreduce=" + asked,
          sizeof(std::uint64_t) * (asked == "ring" ? members : std::bit_floor(members))};
}

}  // namespace

std::vector<std::string> notices_of_algorithms(const Results& results) {
  std::vector<std::string> lines;
  std::set<std::string> said;
  for (const Row& row : results.rows) {
    for (const std::string& workload : workload_prefixes(results.record, row)) {
      const auto [setting, least_bytes] = sharing_algorithm_of(results.record, row, workload);
      const double bytes = number_in_row(results.record, row, workload + "bytes");
      if (bytes >= static_cast<double>(least_bytes) || !said.insert(setting).second) continue;
      lines.push_back(fmt::format(
          "{} gave way to another algorithm where the data is too short to share out (first in {}, "
          "which needs {}bytes={} or more).",
          setting, describe_row(results.record, row), workload, least_bytes));
    }
  }
  return lines;
}

}  // namespace pollab
