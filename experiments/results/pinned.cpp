#include "pollab/experiments/results/pinned.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace pollab {
namespace {

/// A zero is not believed where the parts fall short of the sum, or of queue pairs that exist.
std::optional<double> known_mebibytes(const Footprint& footprint, const PinnedPart& part) {
  const bool is_surely_held =
      part.member == &Footprint::queue_pair_bytes && footprint.queue_pairs > 0;
  if (footprint.*part.member == 0 && (is_surely_held || footprint.unexplained_bytes() > 0))
    return std::nullopt;
  return mebibytes(footprint.*part.member);
}

}  // namespace

std::vector<Column> pinned_part_columns() {
  std::vector<Column> columns;
  for (const PinnedPart& part : pinned_parts()) {
    const auto field = [&part](const std::string& name, const Row& row) {
      if (row.outcome.status != JobStatus::ok) return Field{.name = name};
      return real_field(name, known_mebibytes(row.outcome.measurement.footprint, part),
                        csv_decimals);
    };
    columns.push_back(
        {.name = fmt::format("pinned_{}_mib", part.name),
         .help = fmt::format("The part of pinned_mib_per_rank that is {}. Empty if not known.",
                             part.label),
         .field = field,
         .ends_line = true});
  }
  return columns;
}

Line pinned_part_fields(const Footprint& footprint) {
  Line line;
  for (const PinnedPart& part : pinned_parts())
    line.push_back(real_field(std::string(part.label), known_mebibytes(footprint, part), 2));
  return line;
}

std::string describe_pinned(const Footprint& footprint) {
  std::vector<std::pair<std::uint64_t, std::string_view>> parts;
  for (const PinnedPart& part : pinned_parts()) {
    if (footprint.*part.member > 0) parts.emplace_back(footprint.*part.member, part.label);
  }
  if (parts.empty()) return "";
  std::ranges::sort(parts, std::greater{});
  if (footprint.unexplained_bytes() > 0)
    parts.emplace_back(footprint.unexplained_bytes(), "other memory");
  std::string text;
  for (const auto& part : parts) {
    const bool is_first = text.empty();
    if (!is_first) text += &part == &parts.back() ? " and " : ", ";
    const double size = mebibytes(part.first);
    text +=
        fmt::format("{:.{}f}{} of {}", size, size < 1 ? 2 : 1, is_first ? " MiB" : "", part.second);
  }
  return text;
}

}  // namespace pollab
