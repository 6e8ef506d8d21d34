#include "pollab/experiments/results/verdict/baseline_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/verdict/trade.hpp"

namespace pollab {
namespace {

/// A profile that was fitted again changes dozens of keys at once.
constexpr std::size_t most_changes_noted = 12;

std::optional<double> mean_in(const std::optional<Score>& score) {
  return score ? std::optional{score->mean} : std::nullopt;
}

std::optional<double> saved_mean(const SavedPair& pair, std::size_t measure) {
  return pair.saved ? mean_in(pair.saved->scores[measure]) : std::nullopt;
}

std::optional<double> ratio_in(const std::optional<Contrast>& gap) {
  return gap && gap->ratio ? std::optional{gap->ratio->value} : std::nullopt;
}

Table tabulate_pairs(const RunRecord& record, const BaselineComparison& against, int decimals) {
  Table table;
  for (const SavedPair& pair : against.pairs) {
    for (std::size_t at = 0; at < against.measures.size() && pair.saved; ++at) {
      const std::optional<Contrast>& gap = pair.contrasts[at];
      const Interval* interval =
          gap && gap->ratio && gap->ratio->interval ? &*gap->ratio->interval : nullptr;
      Line line =
          coordinate_fields(record, pair.present.variant, pair.row.ranks, pair.row.coordinates);
      append_new_fields(
          line, {text_field("variant", record.variants[pair.present.variant].name),
                 text_field("measure", against.measures[at].column),
                 real_field("saved", saved_mean(pair, at), decimals),
                 real_field("now", mean_in(pair.present.scores[at]), decimals),
                 real_field("ratio", ratio_in(gap), decimals),
                 real_field("ratio_low", interval ? std::optional{interval->low} : std::nullopt,
                            decimals),
                 real_field("ratio_high", interval ? std::optional{interval->high} : std::nullopt,
                            decimals),
                 text_field("verdict", verdict_name(gap ? gap->verdict : Verdict::not_compared))});
      table.push_back(std::move(line));
    }
  }
  return table;
}

/// Empty if nothing has changed.
std::string describe_pair(const SavedPair& pair, double tolerance) {
  if (!pair.saved) return "";
  const std::string before = describe_failure(*pair.saved);
  const std::string now = describe_failure(pair.present);
  if (before != now) return now.empty() ? "no longer fails" : "now " + now;
  if (pair.verdict == Verdict::unclear || pair.verdict == Verdict::not_compared) return "";
  return "now " + describe_trade(pair.present, *pair.saved, tolerance);
}

std::string first_of(const std::vector<std::string>& points) {
  return points.size() == 1 ? points.front()
                            : fmt::format("{} and {} more", points.front(), points.size() - 1);
}

template <class Test>
std::vector<std::string> pairs_where(const BaselineComparison& against, Test holds) {
  std::vector<std::string> points;
  for (const SavedPair& pair : against.pairs) {
    if (holds(pair)) points.push_back(pair.who);
  }
  return points;
}

/// Those that pin more than they did, unless a measure watches that.
std::vector<std::string> unjudged_growth(const BaselineComparison& against) {
  const auto is_memory = [](const Measure& measure) { return measure.unit == "MiB"; };
  if (std::ranges::any_of(against.measures, is_memory)) return {};
  const auto pinned = [](const Entry& entry) {
    return mebibytes(entry.mean.footprint.pinned_bytes);
  };
  return pairs_where(against, [&](const SavedPair& pair) {
    return pair.saved && pair.saved->status == JobStatus::ok &&
           pinned(pair.present) > (1 + against.tolerance) * pinned(*pair.saved);
  });
}

bool lacks_saved_path(const SavedPair& pair) {
  return has_path(pair.present) && pair.saved && pair.saved->status == JobStatus::ok &&
         !has_path(*pair.saved);
}

}  // namespace

std::string format_baseline(const RunRecord& record, const BaselineComparison& against) {
  std::string sentences;
  for (const SavedPair& pair : against.pairs) {
    if (const std::string change = describe_pair(pair, against.tolerance); !change.empty())
      sentences += fmt::format("{} {}.\n", pair.who, change);
    if (pair.path_change && pair.path_change->part) sentences += pair.path_change->sentence + '\n';
  }
  const auto ties = static_cast<std::size_t>(
      std::ranges::count(against.pairs, Verdict::unclear, &SavedPair::verdict));
  if (ties > 0) {
    sentences += fmt::format("{} of {} show no clear difference from their saved selves.\n", ties,
                             against.pairs.size());
  }
  return fmt::format("\nAgainst the results saved in {}:\n{}{}", against.folder,
                     format_aligned(tabulate_pairs(record, against, 3)), sentences);
}

std::vector<std::string> notices_of_baseline(const BaselineComparison& against) {
  std::vector<std::string> notices;
  for (const SettingChange& change : against.changes) {
    if (notices.size() == most_changes_noted) {
      notices.push_back(fmt::format("{} more settings have changed; --format json lists them.",
                                    against.changes.size() - most_changes_noted));
      break;
    }
    notices.push_back(fmt::format(
        "{} was {} in {}, and is now {}{}{}.", change.key, change.saved, against.folder,
        change.present, change.variants.empty() ? "" : ", for ", list_in_words(change.variants)));
  }
  const auto added = pairs_where(against, [](const SavedPair& pair) { return !pair.saved; });
  if (!added.empty())
    notices.push_back(fmt::format("{} has no saved run for {}.", against.folder, first_of(added)));
  if (!against.left_over.empty()) {
    notices.push_back(fmt::format("{} also has {}, with nothing here to pair with.", against.folder,
                                  first_of(against.left_over)));
  }
  if (const auto grown = unjudged_growth(against); !grown.empty()) {
    notices.push_back(fmt::format(
        "pinned memory has grown since {} for {}, and is not judged; add pinned_mib_per_rank to "
        "the measure.",
        against.folder, first_of(grown)));
  }
  if (const auto pathless = pairs_where(against, lacks_saved_path); !pathless.empty()) {
    notices.push_back(fmt::format(
        "{} has no critical path for {}, so a change gets no cause; save it with --explain.",
        against.folder, first_of(pathless)));
  }
  return notices;
}

void add_baseline_columns(Table& entries, const BaselineComparison& against) {
  for (std::size_t line = 0; line < entries.size(); ++line) {
    const SavedPair& pair = against.pairs.at(line);
    for (std::size_t at = 0; at < against.measures.size(); ++at) {
      const std::string name = "baseline_" + against.measures[at].column;
      entries[line].push_back(real_field(name, saved_mean(pair, at), csv_decimals));
      entries[line].push_back(
          real_field(name + "_ratio", ratio_in(pair.contrasts[at]), csv_decimals));
    }
    entries[line].push_back(text_field("baseline_verdict", verdict_name(pair.verdict)));
  }
}

std::vector<NamedTable> tabulate_baseline(const RunRecord& record,
                                          const BaselineComparison& against) {
  Table changes;
  for (const SettingChange& change : against.changes) {
    changes.push_back({text_field("key", change.key), text_field("saved", change.saved),
                       text_field("now", change.present),
                       text_field("variants", fmt::to_string(fmt::join(change.variants, ", ")))});
  }
  return {{"baseline", tabulate_pairs(record, against, csv_decimals)},
          {"baseline_changes", changes}};
}

}  // namespace pollab
