// From the ranks' reports to the figures of a run.
#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "pollab/experiments/workloads/pacer.hpp"
#include "pollab/experiments/workloads/pattern.hpp"
#include "pollab/experiments/workloads/step_names.hpp"
#include "pollab/job/path_summary.hpp"

namespace pollab {
namespace workloads {
namespace {

constexpr ExtraColumn extra_table[] = {
    {"wake_latency_us", "late-sender",
     "How much longer the late message takes than one to a receiver that spins."},
    {"overlap_fraction", "overlap", "1 - (time_us - compute_us) / transfer_us."},
    {"transfer_us", "overlap", "The transfer alone, with no computation."},
    {"compute_us", "overlap", "The computation in each iteration."},
    {"fairness", "probe-loop",
     "Jain's index over the messages served until the first sender has none left. 1 is an even "
     "share, and 1 / senders means that only one was served."},
    {"longest_gap_us", "probe-loop",
     "The longest that a sender with messages left went without being served."},
    {"empty_probes", "probe-loop", "Probes that found no message, for each rank that serves."},
    {"messages_per_second", "bandwidth, incast, probe-loop",
     "Payloads delivered, in the whole job."},
};
static_assert(std::size(extra_table) == rank_extra_count + 1);

std::string name_of(std::size_t extra) {
  return std::string{extra_table[extra].name};
}

double ratio(double dividend, double divisor) {
  return divisor > 0 ? dividend / divisor : 0;
}

/// The least sample that 99% of them do not exceed.
double p99_us(std::vector<Picoseconds>& samples) {
  if (samples.empty()) return 0;
  const auto place = samples.begin() + static_cast<std::ptrdiff_t>((samples.size() * 99 - 1) / 100);
  std::nth_element(samples.begin(), place, samples.end());
  return to_microseconds(*place);
}

/// From the means of the pacer's blocks, since the samples within one are not independent.
std::optional<double> standard_error_us(std::span<const Picoseconds> samples, Picoseconds period) {
  std::vector<double> means_us;
  for (; samples.size() >= Pacer::block; samples = samples.subspan(Pacer::block)) {
    const auto block = samples.first(Pacer::block);
    means_us.push_back(to_microseconds(std::reduce(block.begin(), block.end())) / Pacer::block);
  }
  if (means_us.size() < 2) return std::nullopt;
  // Times move in steps of half a period, so a few means often agree exactly. Rounding at random
  // to a step has on average a sixth of its square as variance, and that is the least assumed.
  const double step_us = to_microseconds(period) / 2 / Pacer::block;
  const double variance =
      std::max(boost::math::statistics::sample_variance(means_us), step_us * step_us / 6);
  return std::sqrt(variance / static_cast<double>(means_us.size()));
}

class Tally {
 public:
  explicit Tally(const WorkloadConfig& config)
      : config_(config),
        pattern_(pattern_of(config)),
        step_times_us_(config.pattern == "steps" ? config.steps.size() : 0) {}

  void add(std::string_view encoded) {
    const Report report = Report::decode(encoded, step_times_us_.size());
    const Report::Totals& rank = report.totals;
    result_.counters += rank.counters;
    add_traffic(result_.traffic.cells, report.traffic);
    result_.rank_time_ps += static_cast<std::uint64_t>(rank.elapsed.count());
    result_.add_footprint(rank.footprint, nodes_[rank.node]);

    sample_count_ += static_cast<double>(rank.sample_count);
    timed_us_ += to_microseconds(rank.timed);
    slowest_us_ = std::max(slowest_us_, to_microseconds(rank.timed));
    payloads_ += static_cast<double>(rank.timed_payloads);
    pause_period_ = std::max(pause_period_, rank.pause_period);
    if (!pattern_.timed_as_a_whole) {
      samples_.insert(samples_.end(), report.samples.begin(), report.samples.end());
    } else if (!report.samples.empty() && rank.timed >= slowest_with_samples_) {
      slowest_with_samples_ = rank.timed;
      samples_ = report.samples;
    }
    for (std::size_t step = 0; step < step_times_us_.size(); ++step)
      step_times_us_[step].push_back(to_microseconds(report.step_times[step]) / config_.iterations);

    for (std::size_t extra = 0; extra < rank_extra_count; ++extra) {
      if (rank.extras[extra]) extras_[extra].push_back(*rank.extras[extra]);
    }
  }

  Measurement conclude() {
    result_.time_us = ratio(timed_us_, sample_count_);
    if (pattern_.paced && config_.pause_passes > 0)
      result_.standard_error_us = standard_error_us(samples_, pause_period_);
    result_.p99_us = p99_us(samples_);
    result_.cpu_busy_fraction = ratio(static_cast<double>(result_.counters.cpu_busy_ps),
                                      static_cast<double>(result_.rank_time_ps));

    const double payloads_per_us = ratio(payloads_, slowest_us_);
    result_.bandwidth_mb_s = payloads_per_us * static_cast<double>(config_.bytes);
    if (pattern_.reports_message_rate)
      result_.extras[name_of(rank_extra_count)] = payloads_per_us * 1e6;
    for (std::size_t extra = 0; extra < rank_extra_count; ++extra) {
      const std::vector<double>& given = extras_[extra];
      if (given.empty()) continue;
      result_.extras[name_of(extra)] =
          std::reduce(given.begin(), given.end()) / static_cast<double>(given.size());
    }
    if (pattern_.timed_as_a_whole) conclude_as_a_whole();
    return result_;
  }

 private:
  void conclude_as_a_whole() {
    result_.time_us = slowest_us_ / config_.iterations;
    result_.bandwidth_mb_s =
        ratio(static_cast<double>(result_.counters.message_bytes), slowest_us_);
    for (std::size_t step = 0; step < step_times_us_.size(); ++step) {
      const std::vector<double>& times_us = step_times_us_[step];
      const std::string& name = config_.steps[step].name;
      result_.extras[mean_column_of_step(name)] = boost::math::statistics::mean(times_us);
      result_.extras[max_column_of_step(name)] = std::ranges::max(times_us);
    }
  }

  const WorkloadConfig& config_;
  const Pattern& pattern_;
  /// For each step, each rank's time in it for an iteration.
  std::vector<std::vector<double>> step_times_us_;
  Picoseconds slowest_with_samples_{0};
  Measurement result_;
  std::unordered_map<Rank, Footprint> nodes_;
  double sample_count_ = 0;
  double timed_us_ = 0;
  double slowest_us_ = 0;
  double payloads_ = 0;
  Picoseconds pause_period_{0};
  std::vector<Picoseconds> samples_;
  std::array<std::vector<double>, rank_extra_count> extras_;
};

}  // namespace
}  // namespace workloads

Measurement summarize(const WorkloadConfig& config, const JobSpec& spec, const JobResult& result) {
  workloads::Tally tally{config};
  for (const std::string& report : result.reports) tally.add(report);
  Measurement measurement = tally.conclude();
  measurement.traffic.ranks_per_block = ranks_per_traffic_block(spec.ranks);
  measurement.critical_path = summarize_paths(
      result.paths, workloads::pattern_of(config).timed_as_a_whole ? TimeOfRun::slowest_mean
                                                                   : TimeOfRun::mean_of_spans);
  return measurement;
}

std::span<const ExtraColumn> extra_columns() {
  return workloads::extra_table;
}

}  // namespace pollab
