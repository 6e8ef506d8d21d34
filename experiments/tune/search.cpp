#include "pollab/experiments/tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <set>

namespace pollab::tune {
namespace {

constexpr std::size_t most_counted_positions = 20'000;
constexpr std::size_t least_default_trials = 16;
constexpr std::size_t most_default_trials = 48;
/// Proposals that the optimiser makes at once.
constexpr std::size_t exploring_batch = 4;
/// So many failures and nothing else mean that the fault is not in the settings.
constexpr std::size_t most_failures_alone = 8;
constexpr double near_share = 0.01;

using Axes = std::vector<std::size_t>;

/// The least or the greatest value of a number.
struct End {
  std::size_t axis = 0;
  std::size_t index = 0;
};

bool is_same_figure(const Trial& one, const Trial& other) {
  return one.has_figures() && other.has_figures() && one.cost == other.cost;
}

class Search {
 public:
  Search(const Space& space, const TryAll& try_all, std::size_t budget, std::uint32_t seed)
      : space_(space), try_all_(try_all), budget_(budget), dice_(seed) {
    for (std::size_t axis = 0; axis < space.dimensions.size(); ++axis) {
      if (space.dimensions[axis].relieves != nullptr) sizes_.push_back(axis);
    }
  }

  std::vector<Trial> run() {
    const std::optional<std::vector<Position>> all = distinct_positions(space_);
    std::vector<Position> first{corner([](const Dimension& each) { return each.start; })};
    first.insert(first.end(), space_.suggestions.begin(), space_.suggestions.end());
    try_positions(first);
    if (all && all->size() <= budget_) {
      try_positions(*all);
      return std::move(trials_);
    }
    keeps_last_resort_ = !sizes_.empty();
    // Skipped trials are free, so a space that holds little else needs a bound of its own.
    for (std::size_t round = 0; round < budget_ && may_go_on(); ++round) {
      // The best that fits often lies just beside better settings that do not. So the first pass
      // follows those, and each later one ends by asking what they can do without.
      const std::size_t before = trials_.size();
      cost_comes_first_ = round == 0;
      descend();
      cost_comes_first_ = true;
      if (may_go_on()) try_numbers(sizes_);
      explore();
      if (trials_.size() == before && round > 0) break;
    }
    try_last_resort();
    return std::move(trials_);
  }

 private:
  template <class Choose>
  [[nodiscard]] Position corner(Choose choose) const {
    Position position;
    for (const Dimension& dimension : space_.dimensions) position.push_back(choose(dimension));
    return position;
  }

  [[nodiscard]] bool has_only_misses() const {
    return std::ranges::any_of(trials_, &Trial::has_figures) &&
           std::ranges::count(trials_, Trial::State::fits, &Trial::state) == 0;
  }

  [[nodiscard]] std::size_t trials_left() const {
    const std::size_t kept = keeps_last_resort_ && has_only_misses() ? 1 : 0;
    return budget_ - std::min(budget_, spent_ + kept);
  }

  /// A short search may end before it has shrunk anything, and must not say that nothing fits.
  void try_last_resort() {
    keeps_last_resort_ = cost_comes_first_ = false;
    if (!has_only_misses()) return;
    Position leanest = first_positions_[leader()];
    for (const std::size_t axis : sizes_) leanest[axis] = 0;
    try_positions({leanest});
  }

  [[nodiscard]] bool may_go_on() const {
    const bool is_hopeless =
        spent_ >= most_failures_alone && std::ranges::none_of(trials_, &Trial::has_figures);
    return trials_left() > 0 && !is_hopeless;
  }

  /// Tries up to `most` of those that are new. Returns whether there were any.
  bool try_positions(const std::vector<Position>& positions, std::size_t most = SIZE_MAX) {
    most = std::min(most, trials_left());
    std::vector<Changes> batch;
    for (const Position& position : positions) {
      const Changes changes = space_.changes_at(position);
      if (batch.size() == most) break;
      if (!trial_of_.emplace(changes, first_positions_.size()).second) continue;
      first_positions_.push_back(position);
      batch.push_back(changes);
    }
    if (batch.empty()) return false;
    for (Trial& trial : try_all_(batch)) {
      spent_ += trial.state == Trial::State::skipped ? 0 : 1;
      trials_.push_back(std::move(trial));
    }
    return true;
  }

  [[nodiscard]] std::vector<std::size_t> ranked() const {
    std::vector<std::size_t> order = rank_trials(trials_);
    if (!cost_comes_first_) return order;
    double least = std::numeric_limits<double>::infinity();
    for (const Trial& trial : trials_) {
      if (trial.has_figures()) least = std::min(least, trial.cost);
    }
    std::stable_partition(order.begin(), order.end(), [&](std::size_t at) {
      return trials_[at].has_figures() && trials_[at].cost <= least + near_share * std::abs(least);
    });
    return order;
  }

  [[nodiscard]] std::size_t leader() const { return ranked().front(); }

  [[nodiscard]] Position moved(std::size_t trial, std::size_t axis, std::size_t index) const {
    Position position = first_positions_[trial];
    position[axis] = index;
    return position;
  }

  void try_choices(std::size_t axis) {
    const std::size_t origin = leader();
    std::vector<Position> choices;
    for (std::size_t index = 0; index < space_.dimensions[axis].values.size(); ++index)
      choices.push_back(moved(origin, axis, index));
    try_positions(choices);
  }

  /// Nothing larger is tried where it has nothing to relieve.
  [[nodiscard]] std::vector<End> ends_from(std::size_t origin, const Axes& axes) const {
    const Trial& here = trials_[origin];
    std::vector<End> ends;
    for (const std::size_t axis : axes) {
      const Dimension& dimension = space_.dimensions[axis];
      const std::size_t index = first_positions_[origin][axis];
      const bool larger_is_idle = dimension.relieves != nullptr && here.has_figures() &&
                                  here.counters.*dimension.relieves == 0;
      if (index > 0) ends.push_back({axis, 0});
      if (index + 1 < dimension.values.size() && !larger_is_idle)
        ends.push_back({axis, dimension.values.size() - 1});
    }
    return ends;
  }

  /// The leader, with each value from `start` towards the end, in steps that double.
  void try_on_the_way_to(const End& end, std::size_t start) {
    const std::size_t origin = leader();
    const bool rises = end.index > start;
    std::vector<Position> way;
    for (std::size_t step = 1; step < (rises ? end.index - start : start); step *= 2)
      way.push_back(moved(origin, end.axis, rises ? start + step : start - step));
    try_positions(way);
  }

  /// Tries each number's least and greatest value, then together all that were no worse. What lies
  /// between is left out where the end made no difference.
  void try_numbers(const Axes& axes) {
    const std::size_t origin = leader();
    const std::vector<End> ends = ends_from(origin, axes);
    std::vector<Position> positions;
    for (const End& end : ends) positions.push_back(moved(origin, end.axis, end.index));
    try_positions(positions);

    const std::vector<std::size_t> ranking = ranked();
    const auto place_of = [&](std::size_t trial) { return std::ranges::find(ranking, trial); };
    Position together = first_positions_[origin];
    std::vector<End> telling;
    for (std::size_t at = 0; at < ends.size(); ++at) {
      const auto tried = trial_of_.find(space_.changes_at(positions[at]));
      if (tried == trial_of_.end()) continue;
      const Trial& there = trials_[tried->second];
      const bool saves = is_same_figure(there, trials_[origin]) &&
                         there.footprint.pinned_bytes < trials_[origin].footprint.pinned_bytes;
      if (saves || place_of(tried->second) < place_of(origin))
        together[ends[at].axis] = ends[at].index;
      if (!is_same_figure(there, trials_[origin])) telling.push_back(ends[at]);
    }
    try_positions({together});
    for (const End& end : telling) try_on_the_way_to(end, first_positions_[origin][end.axis]);
  }

  /// One pass over the keys, each from the leader.
  void descend() {
    for (std::size_t axis = 0; axis < space_.dimensions.size() && may_go_on(); ++axis) {
      const Dimension& dimension = space_.dimensions[axis];
      if (!dimension.is_numeric) {
        try_choices(axis);
      } else if (dimension.relieves == nullptr) {
        try_numbers({axis});
      }
    }
    if (may_go_on()) try_numbers(sizes_);
  }

  [[nodiscard]] std::vector<Position> ranked_positions() const {
    std::vector<Position> positions;
    for (const std::size_t trial : rank_trials(trials_))
      positions.push_back(first_positions_[trial]);
    return positions;
  }

  void explore() {
    if (!may_go_on()) return;
    if (has_optimiser() && trials_.size() > 1) {
      const Position sizes = corner([](const Dimension& each) { return each.values.size(); });
      const auto seed = static_cast<std::uint32_t>(dice_());
      if (try_positions(propose(sizes, ranked_positions(), 3 * exploring_batch, seed),
                        exploring_batch))
        return;
    }
    std::vector<Position> random(64 * exploring_batch);
    for (Position& position : random)
      position = corner([&](const Dimension& each) { return dice_() % each.values.size(); });
    try_positions(random, exploring_batch);
  }

  const Space& space_;
  const TryAll& try_all_;
  std::size_t budget_;
  std::size_t spent_ = 0;
  std::mt19937 dice_;
  /// These mostly just have to be large enough, so they can be judged side by side.
  Axes sizes_;
  /// Whether the lead goes to the trials with about the least cost, even if they do not fit.
  bool cost_comes_first_ = false;
  /// Whether one trial is held back for as long as nothing fits.
  bool keeps_last_resort_ = false;
  std::vector<Trial> trials_;
  /// For each trial.
  std::vector<Position> first_positions_;
  std::map<Changes, std::size_t> trial_of_;
};

}  // namespace

std::optional<std::vector<Position>> distinct_positions(const Space& space) {
  std::size_t count = 1;
  for (const Dimension& dimension : space.dimensions) {
    count *= dimension.values.size();
    if (count > most_counted_positions) return std::nullopt;
  }
  std::vector<Position> positions;
  std::set<Changes> seen;
  for (std::size_t number = 0; number < count; ++number) {
    Position position;
    std::size_t rest = number;
    for (const Dimension& dimension : space.dimensions) {
      position.push_back(rest % dimension.values.size());
      rest /= dimension.values.size();
    }
    if (seen.insert(space.changes_at(position)).second) positions.push_back(std::move(position));
  }
  return positions;
}

std::size_t default_trials(std::optional<std::size_t> distinct) {
  if (!distinct) return most_default_trials;
  return std::min(*distinct, std::clamp(*distinct / 5, least_default_trials, most_default_trials));
}

std::vector<Trial> search(const Space& space, const TryAll& try_all, std::size_t budget,
                          std::uint32_t seed) {
  return Search{space, try_all, budget, seed}.run();
}

}  // namespace pollab::tune
