#include "pollab/simmodels/profile.hpp"

#include <gtest/gtest.h>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

using namespace std::chrono_literals;

const std::string profile_start = "version = 2\nbase = \"edr\"\n[parameters]\n";

std::string refusal_of(const std::string& text) {
  try {
    std::ignore = parse_profile(text, "mine.toml");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Profile, EveryBuiltInParameterNamesItsSourceAndSurvivesSaving) {
  for (const std::string& name : builtin_profile_names()) {
    const Profile profile = load_profile(name);
    const Profile saved = parse_profile(format_profile(profile), "saved.toml");
    for (const ProfileParameter& parameter : profile.parameters) {
      EXPECT_FALSE(parameter.source.empty()) << name << " " << parameter.key;
      EXPECT_EQ(saved.at(parameter.key).value, parameter.value) << name << " " << parameter.key;
      EXPECT_EQ(saved.at(parameter.key).origin, parameter.origin);
      ASSERT_EQ(saved.at(parameter.key).range.has_value(), parameter.range.has_value());
      if (!parameter.range) continue;
      EXPECT_EQ(saved.at(parameter.key).range->minimum, parameter.range->minimum);
      EXPECT_EQ(saved.at(parameter.key).range->maximum, parameter.range->maximum);
    }
  }
}

TEST(Profile, AFileOverridesItsBaseHoweverItWasSaved) {
  PlatformConfig config;
  apply_profile(parse_profile("\xEF\xBB\xBFversion = 2\r\nbase = \"EDR\"\r\n[parameters]\r\n"
                              "link_latency = { value = \"1 US\", origin = \"Measured\" }\r\n",
                              "mine.toml"),
                config);
  EXPECT_EQ(config.hardware.link_latency, 1us);
  EXPECT_EQ(config.hardware.post_cost, default_hardware().post_cost);
}

TEST(Profile, AFileOfVersion1WithoutABaseMayLeaveOutOnlyTheOptionalCosts) {
  const auto saved_without = [](const std::string& name) {
    std::string text = format_profile(load_profile("edr"));
    text.replace(0, text.find('\n'), "version = 1");
    return text.insert(text.find('\n' + name + " =") + 1, "# ");
  };
  for (const std::string name :
       {"block_cost", "shm_fetch_cost", "shm_transfer_cost", "shm_doorbell_cost"}) {
    const Profile profile = parse_profile(saved_without(name), "old.toml");
    EXPECT_EQ(profile.at("platform." + name).value, SettingValue{std::int64_t{0}});
  }
  EXPECT_NE(refusal_of(saved_without("post_cost")).find("post_cost: it is missing"),
            std::string::npos);
}

TEST(Profile, AFileOfVersion1BuildsOnTheBaseThatItWasWrittenFor) {
  PlatformConfig config;
  const Profile old = parse_profile("version = 1\nbase = \"edr\"\n[parameters]\n", "old.toml");
  apply_profile(old, config);
  EXPECT_EQ(config.hardware.link_latency, 70ns);
  EXPECT_EQ(config.hardware.switch_latency, 0ns);
  EXPECT_EQ(config.hardware.library_cost, 0ns);
  EXPECT_EQ(config.hardware.sockets_per_node, 1);
  EXPECT_FALSE(old.left_out().empty());
  EXPECT_TRUE(load_profile("edr").left_out().empty());
}

TEST(Profile, ARangeHasTwoEndsAndHoldsItsValue) {
  const auto with_range = [](const std::string& range) {
    return refusal_of(profile_start +
                      R"(post_cost = { value = "80 ns", origin = "fitted", range = )" + range +
                      " }\n");
  };
  EXPECT_EQ(with_range(R"(["50 ns", "1 us"])"), "accepted");
  EXPECT_EQ(with_range(R"(["50 ns"])"), "mine.toml:4: post_cost: write range = [LEAST, MOST]");
  EXPECT_TRUE(with_range(R"(["90 ns", "1 us"])")
                  .starts_with("mine.toml:4: post_cost: the value lies outside"));
}

TEST(Profile, AMistakeIsReportedWithItsLineAndKey) {
  EXPECT_EQ(refusal_of(profile_start + "link_latncy = 1\n"),
            "mine.toml:4: link_latncy: unknown key; did you mean \"link_latency\"?");
  EXPECT_TRUE(refusal_of(profile_start + "post_cost = { value = 80, origin = \"fitted\" }\n")
                  .starts_with("mine.toml:4: post_cost: "));
  EXPECT_TRUE(refusal_of("version = 3\n").starts_with("mine.toml:1: version: "));
  EXPECT_THROW(std::ignore = load_profile("no-such-profile"), InputError);
}

TEST(ProbeCurve, IsLinearInTheLogarithmBetweenPointsAndLevelBeyond) {
  const ProbeCurve curve = ProbeCurve::parse("4:1 64:5");
  EXPECT_DOUBLE_EQ(curve.probe_ns(1), 1);
  EXPECT_DOUBLE_EQ(curve.probe_ns(16), 3);
  EXPECT_DOUBLE_EQ(curve.probe_ns(4096), 5);
  for (const char* text : {"", "4", "64:1 4:2", "4:-1", "0:1"}) {
    EXPECT_THROW(std::ignore = ProbeCurve::parse(text), InputError) << text;
  }
}

}  // namespace
}  // namespace pollab
