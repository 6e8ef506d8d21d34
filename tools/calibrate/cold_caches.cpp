#include "pollab/tools/calibrate/cold_caches.hpp"

#include <algorithm>

#include "pollab/experiments/workloads/session.hpp"
#include "pollab/tools/calibrate/batch.hpp"

namespace pollab::calibration {

std::vector<ColdReceives> cold_receives_to_time() {
  std::vector<ColdReceives> receives;
  // No powers of two, so that the sizes that people try are a fair test of the curves.
  for (const std::uint64_t kib : {0, 192, 768, 1536, 3072, 6144, 12288, 24576, 98304})
    receives.push_back({.working_set_bytes = kib << 10});
  return receives;
}

void time_cold_receives(std::vector<ColdReceives>& receives, Point job, Backend backend) {
  job.job.engine.polling = "full";
  job.workload = {.pattern = "late-receiver", .iterations = 3, .warmup = 100};
  const auto receive_ns = [&](std::uint32_t idle_rings) {
    job.job.engine.idle_rings = idle_rings;
    const JobResult result = run_or_throw(job, backend, make_rank_main(job.workload, job.job));
    return 1000 * summarize(job.workload, job.job, result).time_us;
  };
  for (ColdReceives& each : receives) {
    job.job.working_set_bytes = each.working_set_bytes;
    each.among_few_rings.push_back(receive_ns(few_cold_rings));
    each.among_many_rings.push_back(receive_ns(many_cold_rings));
  }
}

std::vector<ColdReading> cold_readings_from(const std::vector<ColdReceives>& receives,
                                            double touch_gb_s) {
  const double warm_few_ns = undisturbed_time(receives.front().among_few_rings);
  const double warm_many_ns = undisturbed_time(receives.front().among_many_rings);
  std::vector<ColdReading> readings;
  for (const ColdReceives& each : std::span{receives}.subspan(1)) {
    const double few_ns = undisturbed_time(each.among_few_rings) - warm_few_ns;
    const double many_ns = undisturbed_time(each.among_many_rings) - warm_many_ns;
    const double probe_ns = std::max(0.0, (many_ns - few_ns) / (many_cold_rings - few_cold_rings));
    // As the simulator reckons it, where memory is too slow for a stretch to go all the way round.
    const std::chrono::duration<double, std::nano> stretch =
        workloads::time_to_touch(each.working_set_bytes);
    readings.push_back(
        {.touched_bytes = std::min(each.working_set_bytes,
                                   static_cast<std::uint64_t>(stretch.count() * touch_gb_s)),
         .call_ns = std::max(0.0, few_ns - (few_cold_rings + 1) * probe_ns),
         .probe_ns = probe_ns});
  }
  return readings;
}

}  // namespace pollab::calibration
