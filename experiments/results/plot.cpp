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
  double value = 0;
  char letter = 'a';
};

char letter_of(std::size_t variant) {
  return static_cast<char>('a' + variant);
}

/// A time may differ by orders of magnitude. Other figures may be zero.
std::string draw_marks(const std::vector<Mark>& marks, std::size_t width, bool is_logarithmic) {
  const auto height_of = [&](double value) { return is_logarithmic ? std::log(value) : value; };
  const auto [least, most] = std::ranges::minmax(marks, {}, &Mark::value);
  // A floor on the range keeps a difference of a percent from filling the chart.
  const double least_range =
      is_logarithmic ? std::log(1.5) : std::max(std::abs(least.value) / 2, 0.15);
  const double bottom = height_of(least.value);
  const double step = std::max(height_of(most.value) - bottom, least_range) / (plot_height - 1);

  std::vector<std::string> levels(plot_height, std::string(width, ' '));
  for (const Mark& mark : marks) {
    const long level = std::lround((height_of(mark.value) - bottom) / step);
    levels[static_cast<std::size_t>(level)][mark.column] = mark.letter;
  }
  std::string text;
  for (std::size_t level = plot_height; level-- > 0;) {
    const double height = bottom + step * static_cast<double>(level);
    const double value = is_logarithmic ? std::exp(height) : height;
    const std::string& line = levels[level];
    text += fmt::format("{:>10} |{}\n",
                        level % 3 == 0 ? fmt::format("{:.{}f}", value, value < 1e6 ? 2 : 0) : "",
                        line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return text;
}

}  // namespace

std::string plot_series(const RunRecord& record, const Comparison& comparison,
                        const Series& series) {
  const std::size_t axis = *comparison.scale_axis;
  const Measure& measure = comparison.measures.front();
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
      const std::optional<Score>& score = entry.scores.front();
      if (!entry.can_win() || !score || !std::isfinite(score->mean)) continue;
      if (measure.is_time() && !std::isnormal(score->mean)) continue;
      marks.push_back({left + entry.variant, score->mean, letter_of(entry.variant)});
    }
  }
  if (marks.empty() || width > widest_plot || record.variants.size() > most_marks) return "";

  std::string legend;
  for (std::size_t variant = 0; variant < record.variants.size(); ++variant) {
    legend += fmt::format("  {} {}", letter_of(variant),
                          label_along(record, comparison, series, variant));
  }
  return fmt::format(
      "{:>10} ({})\n{}{:>12}{}\n{:>12}{} {}\n{:>10}{}\n", measure.column,
      measure.is_time() ? "logarithmic" : std::string(better_name(measure.better)) + " is better",
      draw_marks(marks, width, measure.is_time()), "+", std::string(width, '-'), "", sizes,
      record.axes[axis], "", legend);
}

}  // namespace pollab
