#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <optional>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/scenario/costs.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/machine.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/files/input.hpp"
#include "pollab/files/write_lock.hpp"
#include "pollab/tools/calibrate/fit/fit.hpp"
#include "pollab/tools/calibrate/measure.hpp"
#include "pollab/tools/calibrate/osu.hpp"
#include "pollab/tools/calibrate/predict.hpp"
#include "pollab/tools/calibrate/published.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/output_files.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;
using namespace calibration;

constexpr bool can_fit = POLLAB_CAN_FIT != 0;

Table changed_parameters(const Profile& base, const Profile& profile) {
  Table table;
  for (const ProfileParameter& parameter : profile.parameters) {
    const ProfileParameter& before = base.at(parameter.key);
    if (parameter.value == before.value && parameter.source == before.source) continue;
    const bool is_curve = std::holds_alternative<std::string>(parameter.value);
    table.push_back({text_field("parameter", parameter.key),
                     text_field("origin", origin_name(parameter.origin)),
                     text_field("base", is_curve ? "a curve" : shown_value(before)),
                     text_field("value", shown_value(parameter))});
  }
  return table;
}

std::vector<std::string> measured_parameters(const Profile& profile) {
  std::vector<std::string> names;
  for (const ProfileParameter& parameter : profile.parameters) {
    if (parameter.origin == Origin::measured)
      names.push_back(parameter.key.substr(parameter.key.find('.') + 1));
  }
  return names;
}

bool can_be_measured(const BackendEntry& backend) {
  const auto [within_node, between_nodes] = backend.calibration_paths;
  return !within_node.empty() || !between_nodes.empty();
}

bool is_measured_with_keys(const BackendEntry& backend) {
  return can_be_measured(backend) && backend.declare_keys != nullptr;
}

/// Says whether one more round would end in time, if it took as long as the longest so far.
class RoundTimer {
 public:
  explicit RoundTimer(std::optional<std::int64_t> limit_s) : limit_s_(limit_s) {}

  bool has_time_for(int round) {
    const Clock::time_point now = Clock::now();
    if (round > 1) longest_ = std::max(longest_, now - round_start_);
    round_start_ = now;
    return round == 1 || !limit_s_ || now + longest_ - start_ <= std::chrono::seconds{*limit_s_};
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::int64_t> limit_s_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point round_start_;
  Clock::duration longest_{};
};

class CalibrateCommand final : public Command {
  void declare(OptionList& options) override {
    options = {
        {"--osu-latency", &osu_latency_, "The output of osu_latency between two nodes", "FILE"},
        {"--osu-bw", &osu_bw_, "The output of osu_bw between the same nodes", "FILE"},
        {"--osu-mbw-mr", &osu_mbw_mr_, "The output of osu_mbw_mr on two nodes; repeatable", "FILE"},
        {"--osu-channel",
         &osu_channel_,
         "What that MPI library used for short messages; send-recv by default",
         "NAME",
         false,
         {"send-recv", "ring"}},
        {"--osu-eager-limit", &osu_eager_limit_,
         "The largest message that it sent without a rendezvous; 16 KiB by default", "SIZE"},
        {"--backend", &backend_, "Measure this machine instead", "NAME", false,
         backend_names(backends_where(can_be_measured))},
        {"--rounds", &rounds_, "With --backend, how often to time everything; 25 by default", "N"},
        {"--time-limit", &time_limit_s_,
         "With --backend, make fewer rounds if all would take longer, but at least one", "SECONDS"},
        {"--quick", &quick_,
         "With --backend, time only a little of everything, for an emulated device"},
        {"--no-fit", &no_fit_, "With --backend, only measure, and leave the fit to --readings"},
        {"--set", &overrides_, "With --backend, set a key of that backend's own; repeatable",
         "KEY=VALUE"},
        {"--readings", &readings_, "Fit what --backend measured earlier, here or elsewhere",
         "FILE"},
        {"--probes",
         &probes_,
         "Which measured cost of a probe to use; warm by default",
         "STATE",
         false,
         {"warm", "after-computation"}},
        {"--published", &published_, "Fit a built-in profile's published measurements", "NAME",
         false, published_profiles()},
        {"--base", &base_, "The profile to start from; edr by default", "NAME|FILE"},
        {"--out", &out_, "Where the new profile goes", "FILE", true}};
    format_.declare(options);
  }

  int run() override {
    check_options();
    base_profile_ = load_profile(base_);
    profile_ = base_profile_;
    profile_.name = fs::path(out_).stem();
    check_destination();
    if (!backend_.empty()) return measure_and_fit();

    require_backend(reference_simulator());
    lock_destination({out_});
    if (!readings_.empty()) {
      fit_readings(parse_readings(read_input(readings_, readings_input), readings_));
    } else if (!published_.empty()) {
      fit_and_report(published_observations(published_), {});
    } else {
      fit_osu();
    }
    return exit_success;
  }

  void check_options() const {
    const bool osu = !osu_latency_.empty() || !osu_bw_.empty() || !osu_mbw_mr_.empty() ||
                     !osu_channel_.empty() || !osu_eager_limit_.empty();
    const std::vector<bool> sources{osu, !backend_.empty(), !readings_.empty(),
                                    !published_.empty()};
    if (std::count(sources.begin(), sources.end(), true) != 1) {
      throw InputError(
          "name one thing to fit: --osu-latency with --osu-bw, --backend, --readings or "
          "--published");
    }
    if (osu && (osu_latency_.empty() || osu_bw_.empty())) {
      throw InputError(
          "give both --osu-latency and --osu-bw: neither alone tells the processor's time from the "
          "network's");
    }
    for (const auto& [option, is_given] :
         {std::pair{"--rounds", rounds_.has_value()},
          std::pair{"--time-limit", time_limit_s_.has_value()}, std::pair{"--quick", quick_},
          std::pair{"--no-fit", no_fit_}}) {
      if (is_given && backend_.empty()) throw InputError(fmt::format("{} needs --backend", option));
    }
    if (!overrides_.empty() &&
        (backend_.empty() || !is_measured_with_keys(*backend_named(backend_))))
      throw InputError("--set needs " + backend_options(is_measured_with_keys));
    if (backend_.empty() && readings_.empty() && !probes_.empty())
      throw InputError("--probes needs --backend or --readings");
    if (rounds_ && (*rounds_ < 1 || *rounds_ > 1000)) throw InputError("--rounds: give 1 to 1000");
    if (time_limit_s_ && (*time_limit_s_ < 1 || *time_limit_s_ > 86400))
      throw InputError("--time-limit: give 1 to 86400 seconds");
  }

  /// An earlier profile may be replaced, but a slip of the hand must not destroy a measurement.
  void check_destination() const {
    std::error_code absent;
    if (fs::is_directory(out_, absent) || profile_.name.empty())
      throw InputError("--out: name a file, such as my.toml");
    if (!fs::is_regular_file(out_, absent) || fs::is_empty(out_, absent)) return;
    try {
      std::ignore = parse_profile(read_input(out_, profile_input), out_);
    } catch (const InputError&) {
      throw InputError("--out: " + out_ + " exists and is not a profile; name another file");
    }
  }

  /// Before the work, which takes minutes.
  void lock_destination(const std::vector<fs::path>& files) {
    for (const fs::path& file : files) check_spares_results("--out", file);
    make_folder(fs::path(out_).parent_path());
    lock_.emplace(files).confirm();
  }

  void save(const std::string& path, const std::string& content) const {
    lock_->confirm();
    replace_file(path, content);
  }

  void fit_osu() {
    Observations observations;
    const auto import = [&](const std::string& path, OsuBenchmark benchmark) {
      const OsuImport read = parse_osu(read_input(path, osu_log_input), benchmark, path);
      show_notes(read.notes);
      observations.insert(observations.end(), read.observations.begin(), read.observations.end());
    };
    import(osu_latency_, OsuBenchmark::latency);
    if (observations.front().measured < 0.5) {
      show_notes({osu_latency_ +
                  ": under 0.5 us is faster than any adapter; were both ranks on one node?"});
    }
    import(osu_bw_, OsuBenchmark::bw);
    for (const std::string& path : osu_mbw_mr_) import(path, OsuBenchmark::mbw_mr);
    for (Observation& observation : observations) {
      observation.setup.rings = osu_channel_ == "ring";
      if (osu_eager_limit_.empty()) continue;
      observation.setup.eager_limit = static_cast<std::uint32_t>(parse_integer_option(
          "--osu-eager-limit", SettingKind::bytes, {0, 1 << 20}, osu_eager_limit_));
    }
    spare_large_transfers(observations);

    const std::string channel =
        osu_channel_.empty() ? "send-recv (the default; see --osu-channel)" : osu_channel_;
    fmt::print(prose(), "Channel: {}.\n\n", channel);
    profile_.description = fmt::format("{} fitted to OSU results over {}", base_profile_.name,
                                       osu_channel_ == "ring" ? "rings" : "send-recv");
    fit_and_report(observations, measured_parameters(base_profile_));
  }

  [[nodiscard]] BackendSettings settings_for(Backend backend) const {
    BackendSettings settings;
    SettingList keys;
    if (backend->declare_keys != nullptr) backend->declare_keys(keys, settings);
    apply_overrides(keys, overrides_, "a " + backend_name(backend) + " key");
    return settings;
  }

  int measure_and_fit() {
    const Backend backend = backend_named(backend_);
    require_backend(backend);
    const Copies copies{backend};
    const Rank ranks = copies.count() > 1 ? copies.count() : static_cast<Rank>(usable_cores());
    if (ranks < 2) throw InputError("measuring needs two cores, and this process may use only one");
    const std::string path = fs::path(out_).replace_extension(".readings.json");
    copies.lead_does([&] {
      lock_destination({out_, path});
      return std::string{};
    });
    const int rounds = static_cast<int>(rounds_.value_or(MeasuringPlan{}.rounds));
    RoundTimer timer{time_limit_s_};
    const auto [readings, disturbance] = measure_machine(
        {.backend = backend,
         .backend_settings = settings_for(backend),
         .ranks = ranks,
         .rounds = rounds,
         .quick = quick_,
         .may_begin = [&](int round) {
           const auto decide = [&]() -> std::string {
             if (!timer.has_time_for(round)) return "stop";
             fmt::print(stderr, "measuring with {} ranks, round {} of {}\n", ranks, round, rounds);
             return "go";
           };
           return copies.lead_does(decide) == "go";
         }});
    if (!copies.is_lead()) return exit_success;
    if (disturbance) show_notes({*disturbance});
    if (readings.rounds < rounds) {
      show_notes({fmt::format("--time-limit left room for only {} of the {} rounds",
                              readings.rounds, rounds)});
    }

    save(path, format_readings(readings));
    fmt::print(stderr, "saved the readings in {}\n", path);
    if (can_fit && !no_fit_) {
      fit_readings(readings);
    } else {
      save_unfitted(readings, path);
    }
    return exit_success;
  }

  void save_unfitted(const Readings& readings, const std::string& readings_path) {
    take_readings(readings);
    profile_.description += ", with its latencies not yet fitted";
    save(out_, format_profile(profile_));
    show_notes({fmt::format(
        "{0}{1} holds only what was measured directly. {2}, run: pollab calibrate --readings {3} "
        "--base {4} --out {1}",
        can_fit ? "" : "this pollab has no simulator, so ", out_,
        can_fit ? "To fit the rest" : "Where there is one", readings_path, base_)});
  }

  std::vector<std::string> take_readings(const Readings& readings) {
    profile_.description =
        fmt::format("{} with the costs of {}", base_profile_.name, readings.machine);
    const CacheState state =
        probes_ == "after-computation" ? CacheState::after_computation : CacheState::warm;
    return apply_readings(readings, state, profile_);
  }

  void fit_readings(const Readings& readings) {
    fmt::print(prose(), "Nanoseconds a probe, with {} ranks polling at once:\n{}\n",
               readings.pollers, format_aligned(probe_table(readings)));
    fit_and_report(readings.observations, take_readings(readings));
  }

  void fit_and_report(const Observations& observations,
                      [[maybe_unused]] const std::vector<std::string>& fixed) {
#if POLLAB_CAN_FIT
    fmt::print(stderr, "fitting\n");
    const Fit fit = fit_profile(profile_, observations, fixed);
    profile_ = fit.profile;
    show_notes(fit.notes);
#endif
    save(out_, format_profile(profile_));

    Observations judged = observations;
    std::erase_if(judged, [](const Observation& seen) {
      return seen.use == Use::unfitted || (seen.is_collective() && seen.use != Use::fitted);
    });
    const Residuals residuals = predict(profile_, judged);
    fmt::print(prose(), "{}\n", format_aligned(changed_parameters(base_profile_, profile_)));
    format_.print(residual_table(residuals));
    fmt::print(prose(), "\n{}", format_aligned(residual_summary(residuals)));
    std::fflush(stdout);
    show_notes(describe_misses(residuals));
    fmt::print(stderr, "saved {0}; use it with --set platform.profile={0}\n", out_);
  }

  [[nodiscard]] std::FILE* prose() const {
    return format_.for_people() ? stdout : stderr;
  }

  std::string osu_latency_;
  std::string osu_bw_;
  std::vector<std::string> osu_mbw_mr_;
  std::string osu_channel_;
  std::string osu_eager_limit_;
  std::string backend_;
  std::optional<std::int64_t> rounds_;
  std::optional<std::int64_t> time_limit_s_;
  bool quick_ = false;
  bool no_fit_ = false;
  std::vector<std::string> overrides_;
  std::string readings_;
  std::string probes_;
  std::string published_;
  std::string base_ = "edr";
  std::string out_;
  TableFormat format_;
  Profile base_profile_;
  Profile profile_;
  /// Under a launcher, only the lead has one.
  std::optional<WriteLock> lock_;
};

}  // namespace

CommandEntry calibrate_command() {
  return {"calibrate", "Fit a profile to OSU results, or to this machine",
          std::make_unique<CalibrateCommand>()};
}

}  // namespace pollab
