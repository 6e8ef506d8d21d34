#include "pollab/tools/calibrate/readings.hpp"

#include <gtest/gtest.h>

#include "files/mutations.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"

namespace pollab::calibration {
namespace {

Readings some_readings() {
  return {.machine = "shm on node7",
          .pollers = 2,
          .empty_pass_ns = 8,
          .system_call_ns = 250,
          .block_ns = 3,
          .basic_block_ns = 0.25,
          .copy_gb_s = 20,
          .reduce_gb_s = 10,
          .probe_curves = {{"aligned_probe_curve", {{6, 1, 30}, {3072, 5, 12}}}},
          .observations = {{.series = "shm ring latency",
                            .setup = {.ranks_per_node = 2, .rings = true, .idle_rings = 3},
                            .bytes = 8,
                            .measured = 0.2}}};
}

Hardware hardware_from(const Readings& readings, CacheState state) {
  Profile profile = load_profile("sdr");
  apply_readings(readings, state, profile);
  EXPECT_EQ(profile.at("platform.copy_bandwidth").origin, Origin::measured);
  PlatformConfig platform;
  apply_profile(profile, platform);
  return platform.hardware;
}

TEST(MachineReadings, ReachTheProfileThroughTheirFile) {
  const Readings read = parse_readings(format_readings(some_readings()), "my.json");
  EXPECT_EQ(read.observations.at(0).setup, some_readings().observations.at(0).setup);
  EXPECT_EQ(read.observations.at(0).measured, 0.2);

  const Hardware warm = hardware_from(read, CacheState::warm);
  EXPECT_EQ(warm.pass_cost + warm.shm_poll_cost, std::chrono::nanoseconds{8});
  EXPECT_EQ(warm.system_call_cost, std::chrono::nanoseconds{250});
  EXPECT_EQ(warm.block_cost, std::chrono::nanoseconds{3});
  EXPECT_EQ(warm.basic_block_cost, Picoseconds{250});
  EXPECT_EQ(warm.copy_bandwidth, 20);
  EXPECT_EQ(warm.aligned_probe_curve.probe_ns(3072), 5);
  EXPECT_EQ(hardware_from(read, CacheState::after_computation).aligned_probe_curve.probe_ns(3072),
            12);
}

TEST(MachineReadings, WithoutABlocksCostLeaveItAsTheBaseHasIt) {
  std::string text = format_readings(some_readings());
  const std::size_t entry = text.find("\"block_ns\"");
  text.erase(entry, text.find('\n', entry) - entry);
  EXPECT_EQ(hardware_from(parse_readings(text, "my.json"), CacheState::warm).block_cost,
            std::chrono::nanoseconds{29});
}

TEST(MachineReadings, OfVersionOneStillOpen) {
  const Readings read = parse_readings(R"({
      "version": 1, "machine": "shm on node7", "pollers": 2, "empty_pass_ns": 8,
      "system_call_ns": 250, "copy_gb_s": 20, "reduce_gb_s": 10, "probe_curves": {},
      "observations": [{"series": "shm ring latency", "benchmark": "latency", "bytes": 8,
                        "measured": 0.2, "setup": {"ranks_per_node": 2, "rings": true,
                                                   "idle_rings": 3, "blocking": false}}]})",
                                       "old.json");
  EXPECT_EQ(read.observations.at(0).setup, some_readings().observations.at(0).setup);
}

std::string released_readings() {
  return read_input("tests/fixtures/release-0.1/readings.json", readings_input);
}

TEST(MachineReadings, OfTheFirstReleaseOpenWhole) {
  const Readings read = parse_readings(released_readings(), "old.json");
  EXPECT_EQ(read.machine, "shm on node7");
  EXPECT_EQ(read.probe_curves.size(), 3U);
  EXPECT_EQ(read.observations.size(), 26U);
}

TEST(MachineReadings, AreUsedOrRefusedWhateverIsDoneToThem) {
  const Profile base = load_profile("sdr");
  try_mutations(released_readings(), 200, [&](const std::string& text) {
    const Readings read = parse_readings(text, "my.json");
    Profile profile = base;
    apply_readings(read, CacheState::warm, profile);
    std::ignore = probe_table(read);
  });
}

TEST(MachineReadings, AreRefusedIfDamaged) {
  const std::string text = format_readings(some_readings());
  const auto with = [&](const std::string& old_text, const std::string& new_text) {
    return std::string(text).replace(text.find(old_text), old_text.size(), new_text);
  };
  for (const std::string& damaged :
       {text.substr(0, 100), with("\"version\": 2", "\"version\": 3"), with("aligned_", "odd_"),
        with("250.0", "-1"), with("\"latency\"", "\"jitter\""), with("3072", "2")}) {
    EXPECT_THROW(std::ignore = parse_readings(damaged, "my.json"), InputError) << damaged;
  }
}

}  // namespace
}  // namespace pollab::calibration
