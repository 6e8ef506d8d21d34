// One run of a workload, described by keys as in a scenario.
#pragma once

#include <gtest/gtest.h>

#include <sstream>

#include "pollab/backends/sim/run.hpp"
#include "pollab/engine/settings.hpp"
#include "pollab/experiments/workloads/workload.hpp"
#include "pollab/simmodels/profile.hpp"

namespace pollab {

struct Experiment {
  /// `settings` are words such as "engine.polling=full".
  Experiment(const std::string& pattern, Rank ranks, const std::string& settings = {})
      : job{.ranks = ranks}, workload{.pattern = pattern} {
    platform.topology = "switch";
    SettingList keys;
    declare_settings(keys, job.engine);
    declare_settings(keys, platform);
    declare_settings(keys, workload);
    std::istringstream words{settings};
    for (std::string word; words >> word;) {
      const std::string key = word.substr(0, word.find('='));
      if (keys.find(key) == nullptr) throw std::invalid_argument{word};
      keys.find(key)->assign(word.substr(key.size() + 1));
      if (key == "platform.profile") apply_profile(load_profile(platform.profile), platform);
    }
  }

  [[nodiscard]] JobResult run() const {
    return sim::run_job(job, platform, make_rank_main(workload, job));
  }

  [[nodiscard]] Measurement measure() const {
    const JobResult result = run();
    EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
    return summarize(workload, job, result);
  }

  JobSpec job;
  WorkloadConfig workload;
  PlatformConfig platform;
};

}  // namespace pollab
