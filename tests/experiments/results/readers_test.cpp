// Whatever a file holds, its reader either uses it or refuses it as bad input.
#include <fstream>
#include <limits>

#include "files/mutations.hpp"
#include "files/scratch_folder.hpp"
#include "pollab/experiments/report/report.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/summary.hpp"
#include "pollab/experiments/scenario/mv2.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/reader.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

const std::string fuzzed_scenario = R"(name = "study"
ranks = [2, 4]
workload = {pattern = "halo", bytes = ["1 KiB", 8]}
[engine]
spin_time = "1.5 us"
[[variant]]
name = "a"
engine.polling = ["full", "targeted"]
[[rule]]
when.variant = "a engine.polling=full"
above.ranks = 2
skip = true
)";

class FuzzedFolder : public ScratchFolder {
 protected:
  /// Returns the file's text, for changing.
  std::string copy_released_folder(const char* name) {
    std::filesystem::copy("tests/fixtures/release-0.1/sim", folder_);
    return read_input(folder_ / name, record_input);
  }

  void show_with(const char* name, const std::string& text) const {
    std::ofstream{folder_ / name} << text;
    const Results results = load_results(folder_);
    std::ignore = format_csv(tabulate_rows(results));
    std::ignore = format_comparison_summary(results.record, compare(results));
    std::ignore = format_report({{"folder", results}});
  }
};

TEST_F(FuzzedFolder, Record) {
  try_mutations(copy_released_folder(record_name), 300, [&](const std::string& text) {
    show_with(record_name, text);
    const RunRecord record = load_record(folder_);
    std::ignore = Plan{record.scenario, record.backend};
  });
}

TEST_F(FuzzedFolder, Rows) {
  try_mutations(copy_released_folder(journal_name), 150,
                [&](const std::string& text) { show_with(journal_name, text); });
}

TEST_F(FuzzedFolder, TimesOfAnySizeStayWithinThePlot) {
  std::ignore = copy_released_folder(journal_name);
  Results results = load_results(folder_);
  results.rows[0].outcome.measurement.time_us = std::numeric_limits<double>::quiet_NaN();
  results.rows[1].outcome.measurement.time_us = 1e-300;
  results.rows[3].outcome.measurement.time_us = 1e300;
  const std::string text = format_comparison_summary(results.record, compare(results));
  EXPECT_NE(text.find("0.00 |   b\n"), std::string::npos) << text;
}

TEST(Fuzzed, Scenario) {
  try_mutations(fuzzed_scenario, 300, [](const std::string& text) {
    std::ignore = Plan{parse_scenario(text, "study.toml"), Backend{}};
  });
}

TEST(Fuzzed, Profile) {
  try_mutations(format_profile(load_profile("edr")), 200, [](const std::string& text) {
    PlatformConfig platform;
    apply_profile(parse_profile(text, "mine.toml"), platform);
  });
}

TEST(Fuzzed, Override) {
  try_mutations(R"(engine.idle_rings = [0, "8", 1024 ])", 100, [](const std::string& text) {
    Scenario scenario = parse_scenario(fuzzed_scenario, "study.toml");
    apply_override(scenario, text);
    std::ignore = Plan{scenario, Backend{}};
  });
}

TEST(Fuzzed, Mv2Variables) {
  std::size_t next = 0;
  try_mutations("1", 200, [&](const std::string& value) {
    Scenario scenario = parse_scenario(fuzzed_scenario, "study.toml");
    const std::string name{mv2_variables()[next++ % mv2_variables().size()].name};
    apply_mv2_variables(scenario, {{name, value}});
    std::ignore = Plan{scenario, Backend{}};
  });
}

}  // namespace
}  // namespace pollab
