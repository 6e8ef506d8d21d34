#include "pollab/experiments/results/likely.hpp"

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/json_member.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/row_settings.hpp"

namespace pollab {
namespace {

/// How far a real time may lie below and above the prediction, as logarithms of factors.
struct Doubt {
  double below = 0;
  double above = 0;

  [[nodiscard]] static Doubt of_factors(double faster, double slower) {
    return {std::log(faster), std::log(slower)};
  }
  [[nodiscard]] Doubt times(double weight) const { return {below * weight, above * weight}; }
  /// When it bears on only that share of the time.
  [[nodiscard]] Doubt on_share(double share) const {
    share = std::clamp(share, 0.0, 1.0);
    return {-std::log1p(share * std::expm1(-below)), std::log1p(share * std::expm1(above))};
  }
  /// Independent doubts add in quadrature.
  Doubt& operator+=(const Doubt& other) {
    return *this = {std::hypot(below, other.below), std::hypot(above, other.above)};
  }
};

/// The simulator's errors on one kind of run, and the largest runs that showed them.
struct Regime {
  Doubt doubt;
  double ranks = 0;
  double ranks_per_node = 0;
  double bytes = 0;
};

struct Regimes {
  Regime pair_between_nodes;
  Regime pair_within_node;
  Regime one_to_a_node;
  Regime full_nodes;
};

const Regimes& known_regimes() {
  static const Regimes regimes = [] {
    const std::pair<std::string_view, std::string_view> file[] = {
#include "likely_errors.inc"
    };
    const JsonMember all = JsonMember::parse(file[0].second).at("regimes");
    const auto read = [&](const char* name) -> Regime {
      const JsonMember json = all.at(name);
      return {Doubt::of_factors(1 / json.at("low").real(), json.at("high").real()),
              json.at("ranks").real(), json.at("ranks_per_node").real(), json.at("bytes").real()};
    };
    return Regimes{read("pair_between_nodes"), read("pair_within_node"), read("one_to_a_node"),
                   read("full_nodes")};
  }();
  return regimes;
}

double doublings_beyond(double validated, double size) {
  return std::log2(std::max(1.0, size / std::max(1.0, validated)));
}

/// No measurement bears on the factors here: they are judgement. A model leaves out more costs than
/// it invents, so they lean towards slower.
class RowDoubts {
 public:
  RowDoubts(const RunRecord& record, const Row& row)
      : record_(record),
        row_(row),
        measurement_(row.outcome.measurement),
        profile_(record.scenario.recorded_profiles.at(text("platform.profile"))),
        pattern_(text("workload.pattern")) {}

  [[nodiscard]] Doubt total() const {
    const Regime own = regime();
    Doubt doubt = own.doubt;
    for (const Doubt& more :
         {of_size(own), of_old_profile(), of_caches(), of_probes(), of_waking()})
      doubt += more;
    return doubt.on_share(1 - share_of_computation());
  }

 private:
  [[nodiscard]] std::string text(const char* key) const { return text_in_row(record_, row_, key); }
  [[nodiscard]] double number(const char* key) const { return number_in_row(record_, row_, key); }
  [[nodiscard]] bool runs(const char* pattern) const {
    return runs_pattern(record_, row_, pattern);
  }
  [[nodiscard]] double share_of(double picoseconds) const {
    return picoseconds / std::max(1.0, static_cast<double>(measurement_.rank_time_ps));
  }

  /// Whether two ranks talk at a time, however many stand by.
  [[nodiscard]] bool is_pair() const {
    if (pattern_ == "bandwidth") return number("workload.pairs") == 1;
    if (pattern_ == "overlap" && text("workload.transfer") == "message") return true;
    return row_.ranks <= 2 || pattern_.starts_with("pingpong") || pattern_.starts_with("late-");
  }

  /// From 0 with one busy rank to a node, to 1 with as many as the smallest node that was checked.
  [[nodiscard]] double fullness() const {
    constexpr double ranks_of_a_full_node = 28;
    if (is_pair()) return 0;
    return std::min(
        1.0, doublings_beyond(1, row_.outcome.ranks_per_node) / std::log2(ranks_of_a_full_node));
  }

  [[nodiscard]] Regime regime() const {
    const Regimes& known = known_regimes();
    if (is_pair()) {
      Regime pair = row_.outcome.ranks_per_node >= row_.ranks ? known.pair_within_node
                                                              : known.pair_between_nodes;
      // Ranks that stand by only lengthen the path, as they did for the collectives.
      pair.ranks = std::max(known.one_to_a_node.ranks, known.full_nodes.ranks);
      pair.ranks_per_node = row_.outcome.ranks_per_node;
      return pair;
    }
    const Regime& sparse = known.one_to_a_node;
    const Regime& full = known.full_nodes;
    const auto blend = [weight = fullness()](double from, double to) {
      return std::lerp(from, to, weight);
    };
    return {
        {blend(sparse.doubt.below, full.doubt.below), blend(sparse.doubt.above, full.doubt.above)},
        blend(sparse.ranks, full.ranks),
        full.ranks_per_node,
        blend(sparse.bytes, full.bytes)};
  }

  [[nodiscard]] double message_bytes() const {
    if (!is_whole_program(pattern_) && pattern_ != "steps" && pattern_ != "matrix")
      return number("workload.bytes");
    const Counters& counted = measurement_.counters;
    return static_cast<double>(counted.message_bytes) /
           std::max(1.0, static_cast<double>(counted.messages));
  }

  [[nodiscard]] Doubt of_size(const Regime& validated) const {
    // Ranks that share a node contend for more than those that share a network.
    const double doublings =
        doublings_beyond(validated.ranks, row_.ranks) +
        doublings_beyond(validated.bytes, message_bytes()) +
        2 * doublings_beyond(validated.ranks_per_node, row_.outcome.ranks_per_node);
    return Doubt::of_factors(1.05, 1.12).times(doublings);
  }

  /// It knows nothing of what a node's ranks share.
  [[nodiscard]] Doubt of_old_profile() const {
    if (profile_.at("platform.memory_bandwidth").source != left_out_source) return {};
    return Doubt::of_factors(1, 3).times(fullness());
  }

  /// From 0 to 1, as the computation for each message gets long enough to empty a cache.
  [[nodiscard]] double chance_of_eviction() const {
    constexpr double evicting_ps = 100e6;
    if (pattern_ == "late-receiver") return 1;
    if (!computes_as_asked()) return 0;
    const Counters& counted = measurement_.counters;
    const double messages = std::max(1.0, static_cast<double>(counted.messages));
    return std::min(1.0, static_cast<double>(counted.computing_ps) / messages / evicting_ps);
  }

  [[nodiscard]] Doubt of_caches() const {
    for (const char* never_computes :
         {"bandwidth", "flood", "incast", "late-sender", "matrix", "wrong-wait"}) {
      if (pattern_ == never_computes) return {};
    }
    const Doubt if_taken_as_warm = Doubt::of_factors(1, 4);
    if (!is_set_anywhere(record_.scenario, "workload.working_set"))
      return if_taken_as_warm.on_share(chance_of_eviction());
    if (number("workload.working_set") == 0) return {};
    const ProfileParameter& cost = profile_.at("platform.cold_call_curve");
    if (cost.source == left_out_source) return if_taken_as_warm;
    return cost.origin == Origin::assumed ? Doubt::of_factors(2, 2) : Doubt::of_factors(1.3, 1.3);
  }

  /// A message waits for half a pass, whose length may come from another processor.
  [[nodiscard]] Doubt of_probes() const {
    const Counters& counted = measurement_.counters;
    const bool is_known = profile_.at("platform.probe_scale").origin != Origin::assumed;
    if (is_known || counted.ring_probes == 0 || counted.completion_polls == 0) return {};
    const double pass_ps =
        static_cast<double>(counted.polling_ps) / static_cast<double>(counted.completion_polls);
    return Doubt::of_factors(2, 2.5).on_share(
        share_of_communication(pass_ps / 2 * static_cast<double>(counted.messages)));
  }

  [[nodiscard]] Doubt of_waking() const {
    double assumed_ps = 0;
    for (const char* key : {"platform.interrupt_latency", "platform.wakeup_cost"}) {
      const ProfileParameter& cost = profile_.at(key);
      if (cost.origin == Origin::assumed) assumed_ps += number_of(cost.value).value_or(0);
    }
    const auto interrupts = static_cast<double>(measurement_.counters.interrupts);
    // Its ranks' time is mostly a delay that `time_us` leaves out.
    if (pattern_ == "late-sender" && interrupts > 0)
      return Doubt::of_factors(2, 3).on_share(assumed_ps / 1e6 / measurement_.time_us);
    return Doubt::of_factors(2, 3).on_share(share_of_communication(assumed_ps * interrupts));
  }

  /// Otherwise, all that counts as computing is a reduction's arithmetic, which is modelled.
  [[nodiscard]] bool computes_as_asked() const {
    return runs("overlap") || runs("probe-loop") || runs("compute") ||
           (is_whole_program(pattern_) && number("platform.compute_scale") > 0);
  }

  [[nodiscard]] double share_of_computation() const {
    if (!computes_as_asked()) return 0;
    const auto asked = measurement_.extras.find("compute_us");
    if (asked != measurement_.extras.end()) return asked->second / measurement_.time_us;
    return share_of(static_cast<double>(measurement_.counters.computing_ps));
  }

  [[nodiscard]] double share_of_communication(double picoseconds) const {
    return share_of(picoseconds) / std::max(1e-9, 1 - share_of_computation());
  }

  const RunRecord& record_;
  const Row& row_;
  const Measurement& measurement_;
  const Profile& profile_;
  std::string pattern_;
};

}  // namespace

std::optional<Interval> likely_time(const RunRecord& record, const Row& row) {
  if (!record.backend->capabilities.simulates || is_of_other_model(record) ||
      row.outcome.status != JobStatus::ok)
    return std::nullopt;
  // Only pollab's own engine has been set against real runs.
  if (record.backend->capabilities.runs_own_library) return std::nullopt;
  // Only a row that was edited can name a profile that its record lacks.
  if (!record.scenario.recorded_profiles.contains(text_in_row(record, row, "platform.profile")))
    return std::nullopt;
  const double time_us = row.outcome.measurement.time_us;
  if (time_us <= 0) return Interval{time_us, time_us};
  const Doubt doubt = RowDoubts{record, row}.total();
  return Interval{time_us * std::exp(-doubt.below), time_us * std::exp(doubt.above)};
}

}  // namespace pollab
