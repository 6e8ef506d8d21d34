// What a sweep produces: a record of what was asked, and a row for each run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pollab/experiments/measurement.hpp"
#include "pollab/experiments/scenario/plan.hpp"
#include "pollab/job/job.hpp"
#include "pollab/simmodels/model_version.hpp"

namespace pollab {

/// How one run ended.
struct RunOutcome {
  JobStatus status = JobStatus::ok;
  /// Why the status is not ok.
  std::string diagnosis;
  /// Meaningful if the status is ok.
  Measurement measurement;
  /// The most ranks that really shared a node.
  Rank ranks_per_node = 1;
  /// The limit of a node that the run went past. Empty if a real cluster could hold it.
  std::string exceeded_limit;
  // As in JobResult.
  bool crowded = false;
  std::string device;
  /// What its platform file set to no effect.
  std::vector<std::string> platform_notes;
  /// On a simulated device: the user's own library, and the checksum of its files.
  std::string library;
  std::string library_checksum;
  /// None of that library's code was counted, so its polling cost the same whatever it polled.
  bool blind_to_polling = false;
  /// What else its backend says of how far the figures can be trusted.
  std::vector<std::string> notes;
};

struct Row {
  Run run;
  Rank ranks = 0;
  /// Its cell's: one for each of the record's axes.
  std::vector<Coordinate> coordinates;
  std::uint64_t seed = 0;
  std::uint32_t iterations = 0;
  RunOutcome outcome;
};

/// Part `number` of `count`, from 1.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;

  friend bool operator==(const Shard&, const Shard&) = default;
};

/// The content of run.json.
struct RunRecord {
  std::string pollab_version;
  Backend backend;
  /// With the overrides folded in, and the profiles recorded, so that a Plan of it repeats the run.
  Scenario scenario;
  std::vector<std::string> axes;
  std::vector<VariantLabel> variants;
  ResolvedSettings settings;
  /// The runs of the whole sweep, and those that fall to this shard.
  std::size_t total_runs = 0;
  std::size_t shard_runs = 0;
  Shard shard;
  std::vector<IgnoredKey> ignored_keys;
  /// The version of the simulator's model in the pollab that made it, whatever the backend.
  int model = model_version;
};

struct Results {
  RunRecord record;
  /// In the order of `Run::index`.
  std::vector<Row> rows;

  [[nodiscard]] bool complete() const { return rows.size() == record.shard_runs; }
  [[nodiscard]] bool all_ok() const;
  /// Whether runs of the sweep are missing, be it from this shard or as those of others.
  [[nodiscard]] bool partial() const { return rows.size() < record.total_runs; }
};

/// The runs that fall to a shard, in the order in which to execute them. On a real backend the
/// variants of one point and repetition stay together, and take turns to go first. Every point
/// has one repetition before any has the next, so that the machine's drift falls on all alike.
[[nodiscard]] std::vector<Run> runs_of_shard(const Plan& plan, Shard shard);

[[nodiscard]] RunRecord make_record(const Plan& plan, Shard shard = {});
[[nodiscard]] Row make_row(const Plan& plan, const Run& run, RunOutcome outcome);

/// Whether one run says nothing of the next: it is real, or has measured computation or noise.
[[nodiscard]] bool varies_by_chance(Backend backend, const ResolvedSettings& settings);

[[nodiscard]] std::string_view status_name(JobStatus status);
/// The profiles that some simulated point really uses.
[[nodiscard]] std::vector<const Profile*> profiles_in_use(const RunRecord& record);
/// Null unless the variant itself sets the key.
[[nodiscard]] const Assignment* variants_own(const RunRecord& record, std::size_t variant,
                                             std::string_view key);
/// What a variant runs with at a coordinate: its own value, if it sets the swept key.
[[nodiscard]] std::string axis_text(const RunRecord& record, std::size_t variant, std::size_t axis,
                                    const Coordinate& coordinate);
/// As in "full at ranks=64, workload.bytes=8".
[[nodiscard]] std::string describe_row(const RunRecord& record, const Row& row);

}  // namespace pollab
