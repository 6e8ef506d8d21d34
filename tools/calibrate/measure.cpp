#include "pollab/tools/calibrate/measure.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "pollab/tools/calibrate/batch.hpp"
#include "pollab/tools/calibrate/cold_caches.hpp"
#include "pollab/tools/calibrate/disturbance.hpp"
#include "pollab/tools/calibrate/timers.hpp"

namespace pollab::calibration {
namespace {

/// No powers of two, so that the sizes that people try are a fair test of the curve.
constexpr std::array<std::uint32_t, 11> probed_set_sizes{6,   24,   48,   96,   192,  384,
                                                         768, 1536, 3072, 6144, 12288};
constexpr std::array<std::uint32_t, 2> quick_set_sizes{6, 96};
constexpr std::uint32_t few_idle_rings = 3;

struct CurveMethod {
  const char* name;
  const char* polling;
  RingLayout layout;
};

constexpr std::array<CurveMethod, 3> curve_methods{
    {{"aligned_probe_curve", "full", RingLayout::aligned},
     {"staggered_probe_curve", "full", RingLayout::staggered},
     {"doorbell_probe_curve", "doorbell", RingLayout::aligned}}};

double probe_ns(double pass_ns, double empty_pass_ns, std::uint32_t members) {
  // Below this a probe is lost in the noise of its pass.
  constexpr double least_ns = 0.005;
  return std::max((pass_ns - empty_pass_ns) / members, least_ns);
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

void add_path(Observations& observations, const std::string& path, Rank ranks_per_node) {
  const auto add = [&](const std::string& name, Benchmark benchmark, Setup setup,
                       const std::vector<std::uint64_t>& sizes) {
    setup.ranks_per_node = ranks_per_node;
    for (const std::uint64_t bytes : sizes) {
      observations.push_back(
          {.series = path + " " + name, .benchmark = benchmark, .setup = setup, .bytes = bytes});
    }
  };
  // Not 32 bytes: those fit one cache line in a ring but not in an inbox, and the model has one
  // limit.
  add("send/recv latency", Benchmark::latency, {},
      {0, 8, 16, 64, 128, 256, 512, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20});
  add("send/recv bandwidth", Benchmark::bandwidth, {}, {8, 256, 4 << 10, 64 << 10});
  add("ring latency", Benchmark::latency, {.rings = true, .idle_rings = few_idle_rings},
      {0, 4, 8, 16});
  if (ranks_per_node > 1) {
    add("doorbell latency", Benchmark::latency,
        {.rings = true, .idle_rings = few_idle_rings, .doorbells = true}, {0, 4, 8, 16});
  }
  add("blocking latency", Benchmark::latency, {.blocking = true}, {8});
}

void pace_for_hardware(const Observation& observation, bool quick, WorkloadConfig& workload) {
  const std::uint64_t messages =
      observation.benchmark == Benchmark::bandwidth ? observation.window : 1;
  const std::uint64_t traffic_bytes = quick ? 32 << 10 : 4 << 20;
  const std::uint64_t iterations = traffic_bytes /
                                   std::max<std::uint64_t>(observation.bytes, 4096) / messages /
                                   (observation.setup.blocking ? 8 : 1);
  workload.iterations = std::max<std::uint32_t>(static_cast<std::uint32_t>(iterations), 1);
  workload.warmup = workload.iterations / 4 + 1;
}

/// The timings of every round so far, each by its place in the order of measuring.
class Samples {
 public:
  void begin_round() { next_ = 0; }
  /// Returns the undisturbed time over the rounds so far.
  double add(double time) {
    if (next_ == timings_.size()) timings_.emplace_back();
    Repetitions& times = timings_[next_++];
    times.push_back(time);
    return undisturbed_time(times);
  }
  [[nodiscard]] const std::vector<Repetitions>& timings() const { return timings_; }

 private:
  std::vector<Repetitions> timings_;
  std::size_t next_ = 0;
};

class Surveyor {
 public:
  explicit Surveyor(const MeasuringPlan& plan) : plan_(plan) {
    readings_.machine = backend_name(plan.backend) + " on " + host_name();
    if (plan.quick) readings_.machine += " (a quick survey)";
    // Running jobs also shows how many ranks share a node.
    time_probes_after_computation();
    const auto [within_node, between_nodes] = plan.backend->calibration_paths;
    if (!within_node.empty() && readings_.pollers > 1)
      add_path(readings_.observations, std::string{within_node}, 2);
    if (!between_nodes.empty()) add_path(readings_.observations, std::string{between_nodes}, 1);
  }

  void run_round(int round) {
    // These take as long as all the rest.
    constexpr int rounds_between_cold = 4;
    if (!plan_.quick && round % rounds_between_cold == 1) time_cold_caches();
    processor_samples_.begin_round();
    time_processor_everywhere();
    time_warm_probes();
    time_messages();
    readings_.rounds = round;
  }

  [[nodiscard]] Survey survey() const {
    return {readings_, describe_disturbance(message_samples_.timings())};
  }

 private:
  /// Idle rings are the only ones, however many ranks there are: none earns a ring.
  [[nodiscard]] Point everyone() const {
    Point point;
    point.backend_settings = plan_.backend_settings;
    point.job.ranks = plan_.ranks;
    point.job.engine.fast_path = FastPath::adaptive;
    return point;
  }

  template <class Times>
  std::vector<Times> time_on_every_rank(const Point& point, Times (*timer)(Endpoint&)) {
    const JobResult result = run_or_throw(point, plan_.backend, [timer](Endpoint& endpoint) {
      const auto bytes = std::bit_cast<std::array<char, sizeof(Times)>>(timer(endpoint));
      return std::string(bytes.begin(), bytes.end());
    });
    readings_.pollers = result.ranks_per_node;
    std::vector<Times> times;
    for (const std::string& report : result.reports) {
      std::array<char, sizeof(Times)> bytes{};
      report.copy(bytes.data(), bytes.size());
      times.push_back(std::bit_cast<Times>(bytes));
    }
    return times;
  }

  void time_processor_everywhere() {
    const std::vector<ProcessorTimes> ranks = time_on_every_rank(everyone(), time_processor);
    const auto keep = [&](double ProcessorTimes::*member) {
      std::vector<double> times;
      times.reserve(ranks.size());
      for (const ProcessorTimes& rank : ranks) times.push_back(rank.*member);
      return processor_samples_.add(median(times));
    };
    readings_.system_call_ns = keep(&ProcessorTimes::system_call_ns);
    readings_.block_ns = keep(&ProcessorTimes::block_ns);
    readings_.basic_block_ns = keep(&ProcessorTimes::basic_block_ns);
    readings_.copy_gb_s = 1 / keep(&ProcessorTimes::copy_ns_per_byte);
    readings_.reduce_gb_s = 1 / keep(&ProcessorTimes::reduce_ns_per_byte);
  }

  double time_pass(double (*timer)(Endpoint&), std::uint32_t members, const CurveMethod& method) {
    Point point = everyone();
    point.job.engine.polling = method.polling;
    point.job.engine.ring_layout = method.layout;
    point.job.engine.idle_rings = members;
    return median(time_on_every_rank(point, timer));
  }

  /// This is slow, and so done only once.
  void time_probes_after_computation() {
    using Sizes = std::span<const std::uint32_t>;
    const Sizes set_sizes = plan_.quick ? Sizes{quick_set_sizes} : Sizes{probed_set_sizes};
    const double empty_ns = time_pass(pass_after_computation_ns, 0, curve_methods.front());
    for (const CurveMethod& method : curve_methods) {
      for (const std::uint32_t members : set_sizes) {
        const double pass_ns = time_pass(pass_after_computation_ns, members, method);
        readings_.probe_curves[method.name].push_back(
            {.members = members, .after_computation_ns = probe_ns(pass_ns, empty_ns, members)});
      }
    }
  }

  void time_cold_caches() {
    touch_times_.push_back(median(time_on_every_rank(everyone(), touch_ns_per_byte)));
    readings_.touch_gb_s = 1 / undisturbed_time(touch_times_);
    time_cold_receives(cold_receives_, everyone(), plan_.backend);
    readings_.cold_costs = cold_readings_from(cold_receives_, readings_.touch_gb_s);
  }

  void time_warm_probes() {
    readings_.empty_pass_ns =
        processor_samples_.add(time_pass(warm_pass_ns, 0, curve_methods.front()));
    for (const CurveMethod& method : curve_methods) {
      for (ProbeReading& reading : readings_.probe_curves[method.name]) {
        const double pass_ns =
            processor_samples_.add(time_pass(warm_pass_ns, reading.members, method));
        reading.warm_ns = probe_ns(pass_ns, readings_.empty_pass_ns, reading.members);
      }
    }
  }

  void time_messages() {
    const std::vector<double> figures = repeat_observations(
        readings_.observations, plan_.backend, [&](const Observation& observation, Point& point) {
          point.backend_settings = plan_.backend_settings;
          pace_for_hardware(observation, plan_.quick, point.workload);
        });
    message_samples_.begin_round();
    for (std::size_t index = 0; index < figures.size(); ++index) {
      Observation& observation = readings_.observations[index];
      observation.measured = observation.benchmark == Benchmark::bandwidth
                                 ? 1 / message_samples_.add(1 / figures[index])
                                 : message_samples_.add(figures[index]);
    }
  }

  const MeasuringPlan& plan_;
  Readings readings_;
  Samples processor_samples_;
  Samples message_samples_;
  Repetitions touch_times_;
  std::vector<ColdReceives> cold_receives_ = cold_receives_to_time();
};

}  // namespace

Survey measure_machine(const MeasuringPlan& plan) {
  Surveyor surveyor(plan);
  for (int round = 1; round <= plan.rounds && plan.may_begin(round); ++round)
    surveyor.run_round(round);
  return surveyor.survey();
}

}  // namespace pollab::calibration
