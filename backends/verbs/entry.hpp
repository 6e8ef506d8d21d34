// The verbs backend's entry in the registry.
#pragma once

#include "pollab/backends/entry/entry.hpp"
#include "pollab/backends/shm/entry.hpp"
#include "pollab/backends/verbs/examination.hpp"
#include "pollab/backends/verbs/run.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::verbs {

inline void declare_keys(SettingList& list, BackendSettings& settings) {
  settings.declare<VerbsConfig>(list);
}

inline VerbsConfig config_of(const JobSetup& setup) {
  auto config = setup.backend_settings.as<VerbsConfig>();
  config.retry_delay = setup.platform.hardware.retry_delay;
  return config;
}

/// What travels to each rank of a program.
inline SettingList rank_keys(VerbsConfig& config) {
  SettingList keys;
  declare_settings(keys, config);
  keys.duration("platform.retry_delay", config.retry_delay, {Picoseconds{0}, never / 2}, "");
  return keys;
}

inline void check_setup(const JobSetup& setup) {
  launch::check_placement(setup.job, launch::Nodes::as_specified);
}

inline JobResult run_setup(const JobSetup& setup, const RankMain& rank_main) {
  return run_job(setup.job, config_of(setup), rank_main);
}

inline launch::ProgramResult run_processes(const JobSetup& setup, const launch::Program& program) {
  const std::string device = announce_port(config_of(setup));
  launch::ProgramResult result =
      launch::run_program(setup.job, launch::Nodes::as_specified, program);
  result.job.device = device;
  return result;
}

inline std::string encode_for_ranks(const JobSetup& setup) {
  VerbsConfig config = config_of(setup);
  return rank_keys(config).save();
}

inline std::shared_ptr<Endpoint> open_rank(launch::Bootstrap& bootstrap, const EngineConfig& engine,
                                           const std::string& settings) {
  VerbsConfig config;
  rank_keys(config).restore(settings);
  return open_endpoint(bootstrap, engine, config);
}

inline std::vector<Finding> examine_setup(const JobSetup& setup) {
  return examine(setup.job.engine, config_of(setup), setup.job.ranks);
}

inline std::vector<Finding> examine_without_library(const JobSetup& /*setup*/) {
  return {{.topic = "RDMA devices",
           .problem = "this build has no verbs backend: install the headers of libibverbs "
                      "(libibverbs-dev or rdma-core-devel), and build again",
           .prevents_run = true}};
}

inline constexpr bool is_built = POLLAB_HAS_VERBS;

inline constexpr BackendEntry entry{
    .name = "verbs",
    .description = "an RDMA device",
    .absence = is_built
                   ? ""
                   : "this pollab was built without the verbs backend; install rdma-core's headers "
                     "(libibverbs-dev) and build it again",
    .capabilities = {.samples_time_split = true,
                     .joins_launcher = true,
                     .measures_device = true,
                     .needs = MachineNeeds::many_nodes},
    .calibration_paths = {.within_node = "shm", .between_nodes = "verbs"},
    .declare_keys = declare_keys,
    .reads_keys =
        "verbs.* platform.ranks_per_node platform.max_queue_pairs platform.node_memory "
        "platform.retry_delay platform.profile",
    .ignores_keys = "workload.shared_globals",
    .check_job = is_built ? check_setup : nullptr,
    .estimate_bytes = is_built ? shm::estimate_setup : nullptr,
    .run_job = is_built ? run_setup : nullptr,
    .processes =
        is_built ? RankProcesses{run_processes, encode_for_ranks, open_rank} : RankProcesses{},
    .examine = is_built ? examine_setup : examine_without_library,
};

}  // namespace pollab::verbs
