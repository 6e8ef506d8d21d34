#include "pollab/tools/calibrate/cold_caches.hpp"

#include <gtest/gtest.h>

namespace pollab::calibration {
namespace {

TEST(ColdReadings, RecoverTheCurvesOfASimulatedMachine) {
  Point job;
  job.job.engine.fast_path = FastPath::always;
  job.platform.hardware.cold_call_curve = ProbeCurve::parse("768:0 3072:500 12288:4000");
  job.platform.hardware.cold_probe_curve = ProbeCurve::parse("192:1 6144:30");
  for (const double touch_gb_s : {1.0, 8.0}) {
    const Hardware& hardware = job.platform.hardware;
    job.platform.hardware.touch_bandwidth = touch_gb_s;
    std::vector<ColdReceives> receives = cold_receives_to_time();
    time_cold_receives(receives, job, backend_named("sim"));
    for (const ColdReading& reading : cold_readings_from(receives, touch_gb_s)) {
      const double kib = static_cast<double>(reading.touched_bytes) / 1024;
      EXPECT_NEAR(reading.call_ns, hardware.cold_call_curve.probe_ns(kib), 1) << kib;
      EXPECT_NEAR(reading.probe_ns, hardware.cold_probe_curve.probe_ns(kib), 0.01) << kib;
    }
  }
}

}  // namespace
}  // namespace pollab::calibration
