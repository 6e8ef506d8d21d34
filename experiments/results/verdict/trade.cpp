#include "pollab/experiments/results/verdict/trade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pollab {
namespace {

/// The columns that are shares of something that people name.
struct ShareWords {
  std::string_view column;
  std::string_view gain_verb;
  std::string_view gain;
  std::string_view loss;
};

constexpr ShareWords share_words[] = {
    {"cpu_busy_fraction", "frees", "of the core", "more of the core"},
    {"overlap_fraction", "hides", "more of the transfer", "of the transfer in overlap"}};

std::string as_percent(double share) {
  if (share >= 0.9995 && share < 1) return "over 99.9%";
  return fmt::format("{:.{}f}%", 100 * share,
                     share < 0.1 || (share > 0.99 && share < 0.9995) ? 1 : 0);
}

/// What shows how large the difference is. Empty where the other figure would say nothing.
std::string proportion(const Score& score, const Score& other, const Contrast& gap) {
  if (score.measure.floor == Measure::Floor::time || score.mean == 0 || other.mean == 0) return "";
  if (!score.measure.is_time()) {
    return fmt::format(" ({} against {})", show_value(score.measure, score.mean),
                       show_value(score.measure, other.mean));
  }
  return gap.worse_by < 1 ? fmt::format(" ({})", as_percent(std::abs(gap.worse_by)))
                          : fmt::format(" ({:.1f} times as long)", 1 + gap.worse_by);
}

/// A gain has its verb. A loss follows "for" or "costs".
std::string describe_change(const Score& score, const Score& other, const Contrast& gap) {
  const Measure& measure = score.measure;
  const bool gains = is_ahead(gap.verdict);
  const double size = std::abs(gap.difference);
  const auto* share = std::ranges::find(share_words, measure.column, &ShareWords::column);
  // Overlap is far below zero where a thread costs more than the transfer takes.
  if (share != std::end(share_words) && std::min(score.mean, other.mean) > -0.05) {
    return gains ? fmt::format("{} {} {}", share->gain_verb, as_percent(size), share->gain)
                 : fmt::format("{} {}", as_percent(size), share->loss);
  }
  const bool is_cost = measure.better == Better::lower;
  const char* verb = is_cost ? "saves " : "gains ";
  const char* link = measure.is_count() ? "" : "of ";
  return fmt::format("{}{} {}{}{}", gains ? verb : "", show_value(measure, size),
                     is_cost && !gains ? "more " : link, measure.label,
                     proportion(score, other, gap));
}

Verdict verdict_between(const Entry& entry, const Entry& other, double tolerance) {
  std::vector<Verdict> verdicts;
  for (std::size_t at = 0; at < entry.scores.size(); ++at) {
    if (const auto gap = contrast(entry.scores[at], other.scores[at], tolerance))
      verdicts.push_back(gap->verdict);
  }
  return overall_verdict(verdicts);
}

/// The variants that can win, and which of them are no worse than others on every measure.
class Contest {
 public:
  Contest(const Cell& cell, double tolerance) : cell_(cell), tolerance_(tolerance) {
    for (const Entry& entry : cell.entries) {
      if (entry.can_win() && entry.scores[cell.measure]) field_.push_back(entry.variant);
    }
    for (const std::size_t variant : field_) {
      if (!first_to_beat(variant, field_)) unbeaten_.push_back(variant);
    }
    // Ties are not transitive, so each may be beaten by another.
    if (unbeaten_.empty()) unbeaten_ = cell.leaders;
  }

  [[nodiscard]] const std::vector<std::size_t>& field() const { return field_; }
  [[nodiscard]] const std::vector<std::size_t>& unbeaten() const { return unbeaten_; }

  [[nodiscard]] std::optional<std::size_t> first_to_beat(
      std::size_t variant, const std::vector<std::size_t>& rivals) const {
    const auto found = std::ranges::find_if(
        rivals, [&](std::size_t rival) { return is_ahead(verdict(rival, variant)); });
    return found == rivals.end() ? std::nullopt : std::optional{*found};
  }

  [[nodiscard]] bool is_trade() const {
    return std::ranges::any_of(unbeaten_, [&](std::size_t one) {
      return std::ranges::any_of(
          unbeaten_, [&](std::size_t other) { return verdict(one, other) == Verdict::trade; });
    });
  }

 private:
  [[nodiscard]] Verdict verdict(std::size_t variant, std::size_t other) const {
    return verdict_between(judged_as(cell_, *cell_.find(variant)),
                           judged_as(cell_, *cell_.find(other)), tolerance_);
  }

  const Cell& cell_;
  double tolerance_;
  std::vector<std::size_t> field_;
  std::vector<std::size_t> unbeaten_;
};

std::string describe_unbeaten(const Contest& contest, const Cell& cell, const VariantNames& names) {
  const std::string who = list_variants(names, contest.unbeaten());
  if (contest.is_trade()) return "it is a trade between " + who + ".";
  if (std::string blind = describe_blind_tie(names, cell, contest.unbeaten()); !blind.empty())
    return blind;
  return who +
         (contest.unbeaten().size() == 1 ? " is best." : " are best, with no clear difference.");
}

}  // namespace

std::string describe_trade(const Entry& entry, const Entry& other, double tolerance) {
  if (verdict_between(entry, other, tolerance) == Verdict::not_compared) return "is not compared";
  std::vector<std::string> gains;
  std::vector<std::string> losses;
  for (std::size_t at = 0; at < entry.scores.size(); ++at) {
    const std::optional<Contrast> gap = contrast(entry.scores[at], other.scores[at], tolerance);
    if (!gap || (!is_ahead(gap->verdict) && !is_behind(gap->verdict))) continue;
    (is_ahead(gap->verdict) ? gains : losses)
        .push_back(describe_change(*entry.scores[at], *other.scores[at], *gap));
  }
  // "saves this and that", rather than "saves this and saves that".
  const auto verb_of = [](const std::string& gain) { return gain.substr(0, gain.find(' ') + 1); };
  if (gains.size() == 2 && verb_of(gains[0]) == verb_of(gains[1]))
    gains[1].erase(0, verb_of(gains[1]).size());
  if (losses.empty()) return gains.empty() ? "shows no clear difference" : list_in_words(gains);
  return (gains.empty() ? "costs " : list_in_words(gains) + " for ") + list_in_words(losses);
}

std::string describe_trades(const Cell& cell, const VariantNames& names, double tolerance) {
  const Contest contest{cell, tolerance};
  if (contest.field().empty()) {
    return std::ranges::any_of(cell.entries, &Entry::can_win) ? "no run reports a measure."
                                                              : "no variant can win.";
  }
  const Entry& reference = *cell.find(contest.field().front());
  if (cell.entries.size() == 1) return "only " + names(reference.variant) + " ran.";

  std::string text = fmt::format("{} Against {}:", describe_unbeaten(contest, cell, names),
                                 names(reference.variant));
  for (const Entry& entry : cell.entries) {
    if (&entry == &reference) continue;
    text += "\n  " + names(entry.variant) + " ";
    if (!entry.can_win()) {
      text += describe_failure(entry);
    } else if (entry.twin == reference.variant) {
      text += "is not compared";
    } else {
      text += describe_trade(entry, reference, tolerance);
      // Where it loses to the reference, its line has said so.
      const std::optional<std::size_t> rival =
          contest.first_to_beat(entry.variant, contest.unbeaten());
      if (rival && verdict_between(entry, reference, tolerance) == Verdict::trade)
        text += "; " + names(*rival) + " beats it";
    }
    text += ".";
  }
  return text;
}

}  // namespace pollab
