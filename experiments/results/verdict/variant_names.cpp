#include "pollab/experiments/results/verdict/variant_names.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pollab {

std::string with_held_keys(const RunRecord& record, std::size_t variant, const std::string& label) {
  std::vector<std::string> held;
  for (const std::string& axis : record.axes) {
    if (const Assignment* own = variants_own(record, variant, axis))
      held.push_back(axis + "=" + plain_text(own->values.front()));
  }
  return held.empty() ? label : fmt::format("{} (held at {})", label, fmt::join(held, ", "));
}

VariantNames names_at(const RunRecord& record, const Cell& cell) {
  return [&](std::size_t variant) {
    return with_held_keys(record, variant, record.variants[variant].shown_at(cell.number));
  };
}

std::string list_in_words(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at > 0) text += at + 1 == items.size() ? " and " : ", ";
    text += items[at];
  }
  return text;
}

std::string list_variants(const VariantNames& names, const std::vector<std::size_t>& variants) {
  std::vector<std::string> items;
  for (const std::size_t variant : variants) items.push_back(names(variant));
  return list_in_words(items);
}

std::string describe_blind_tie(const VariantNames& names, const Cell& cell,
                               const std::vector<std::size_t>& variants) {
  const auto is_blind = [&](std::size_t variant) { return cell.find(variant)->is_blind(); };
  if (variants.size() < 2 || std::ranges::none_of(variants, is_blind)) return "";
  return "these runs are blind to polling, so there is no verdict between " +
         list_variants(names, variants) + ".";
}

std::string describe_failure(const Entry& entry) {
  if (entry.status == JobStatus::hang) return "hangs";
  if (entry.status == JobStatus::error) return "ends in an error";
  return entry.feasible ? "" : "is infeasible";
}

}  // namespace pollab
