#include "pollab/experiments/results/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/findings.hpp"

namespace pollab {
namespace {

constexpr std::size_t plot_height = 16;
constexpr std::size_t widest_plot = 120;
constexpr std::size_t most_marks = 26;

struct Mark {
  std::size_t column = 0;
  double time_us = 0;
  char letter = 'a';
};

char letter_of(std::size_t variant) {
  return static_cast<char>('a' + variant);
}

std::string draw_marks(const std::vector<Mark>& marks, std::size_t width) {
  const auto [least, most] =
      std::minmax_element(marks.begin(), marks.end(),
                          [](const Mark& a, const Mark& b) { return a.time_us < b.time_us; });
  // A floor on the range keeps a difference of a percent from filling the chart.
  const double bottom = std::log(least->time_us);
  const double range = std::max(std::log(most->time_us) - bottom, std::log(1.5));
  const double step = range / (plot_height - 1);

  std::vector<std::string> levels(plot_height, std::string(width, ' '));
  for (const Mark& mark : marks) {
    const long level = std::lround((std::log(mark.time_us) - bottom) / step);
    levels[static_cast<std::size_t>(level)][mark.column] = mark.letter;
  }
  std::string text;
  for (std::size_t level = plot_height; level-- > 0;) {
    const double time_us = least->time_us * std::exp(step * static_cast<double>(level));
    const std::string& line = levels[level];
    text += fmt::format("{:>10} |{}\n", level % 3 == 0 ? fmt::format("{:.2f}", time_us) : "",
                        line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return text;
}

}  // namespace

std::string plot_series(const RunRecord& record, const Comparison& comparison,
                        const Series& series) {
  const std::size_t axis = *comparison.scale_axis;
  // Each variant has a column of its own within a size's slot, so that no mark hides another.
  std::size_t slot = record.variants.size() + 2;
  for (const std::size_t at : series.cells) {
    slot = std::max(slot, comparison.cells[at].coordinates[axis].text.size() + 2);
  }
  const std::size_t width = slot * series.cells.size();

  std::vector<Mark> marks;
  std::string sizes;
  for (std::size_t position = 0; position < series.cells.size(); ++position) {
    const Cell& cell = comparison.cells[series.cells[position]];
    sizes += fmt::format("{:^{}}", cell.coordinates[axis].text, slot);
    const std::size_t left = position * slot + (slot - record.variants.size()) / 2;
    for (const Entry& entry : cell.entries) {
      if (!entry.can_win() || !std::isnormal(entry.mean.time_us)) continue;
      marks.push_back({left + entry.variant, entry.mean.time_us, letter_of(entry.variant)});
    }
  }
  if (marks.empty() || width > widest_plot || record.variants.size() > most_marks) return "";

  std::string legend;
  for (std::size_t variant = 0; variant < record.variants.size(); ++variant) {
    legend += fmt::format("  {} {}", letter_of(variant),
                          label_along(record, comparison, series, variant));
  }
  return fmt::format("{:>10} (logarithmic)\n{}{:>12}{}\n{:>12}{} {}\n{:>10}{}\n", "time_us",
                     draw_marks(marks, width), "+", std::string(width, '-'), "", sizes,
                     record.axes[axis], "", legend);
}

}  // namespace pollab
