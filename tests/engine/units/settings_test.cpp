#include "pollab/engine/settings.hpp"

#include <gtest/gtest.h>

#include <random>

#include "pollab/engine/config.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

using namespace std::chrono_literals;

class EngineSettings : public testing::Test {
 protected:
  EngineSettings() { declare_settings(list, config); }

  void set(std::string_view key, const char* text) const {
    list.find(key)->assign(std::string{text});
  }

  [[nodiscard]] testing::AssertionResult refuses(std::string_view key, const char* text,
                                                 std::string_view remedy) const {
    try {
      set(key, text);
    } catch (const InputError& error) {
      if (std::string_view{error.what()}.find(remedy) != std::string_view::npos)
        return testing::AssertionSuccess();
      return testing::AssertionFailure() << "it said: " << error.what();
    }
    return testing::AssertionFailure() << "it was accepted";
  }

  EngineConfig config;
  SettingList list;
};

TEST_F(EngineSettings, SizesAreReadInAnyLetterCaseAndSpacing) {
  for (const char* text : {"64 KiB", "64 kib", "64KIB", " 65536 ", "65536 bytes", "0.0625 MiB"}) {
    config.eager_limit = 0;
    set("engine.eager_limit", text);
    EXPECT_EQ(config.eager_limit, 65536U) << text;
  }
  set("engine.eager_limit", "64 kB");
  EXPECT_EQ(config.eager_limit, 64000U);
}

TEST_F(EngineSettings, DurationsAreExactToThePicosecond) {
  set("engine.spin_time", "1.000001 us");
  EXPECT_EQ(config.spin_time, Picoseconds{1'000'001});
  set("engine.spin_time", "3 \u00b5s");
  EXPECT_EQ(config.spin_time, 3us);
}

TEST_F(EngineSettings, ChoicesIgnoreLetterCaseAndUnderscores) {
  set("engine.wait", "Spin_Then_Block");
  EXPECT_EQ(config.wait, WaitMode::spin_then_block);
}

TEST_F(EngineSettings, ARefusalGivesTheRemedy) {
  EXPECT_TRUE(refuses("engine.polling", "targetted", "did you mean \"targeted\""));
  EXPECT_TRUE(refuses("engine.polling", "x", "waited (unsafe)"));
  EXPECT_TRUE(refuses("engine.spin_time", "100", "ns, us, ms"));
  EXPECT_TRUE(refuses("engine.ring_slots", "2.5", "whole number"));
  EXPECT_TRUE(refuses("engine.ring_slots", "-1", "out of range"));
  EXPECT_TRUE(refuses("engine.ring_slots", "1e40", "out of range"));
  EXPECT_TRUE(refuses("engine.ring_slots", "nan", "not a number"));
  EXPECT_TRUE(refuses("engine.eager_limit", "64 furlongs", "KiB"));
}

TEST_F(EngineSettings, WhatIsShownReadsBackAsTheSameValue) {
  std::mt19937_64 random{1};
  for (const Setting& setting : list.all()) {
    if (setting.kind != SettingKind::bytes && setting.kind != SettingKind::duration) continue;
    std::uniform_int_distribution<std::int64_t> values{
        static_cast<std::int64_t>(setting.minimum),
        static_cast<std::int64_t>(std::min(setting.maximum, 1e18))};
    for (int draw = 0; draw < 200; ++draw) {
      const SettingValue value{values(random)};
      ASSERT_EQ(setting.parse(setting.show(value)), value) << setting.key;
    }
  }
}

TEST_F(EngineSettings, SavedValuesFillAnotherList) {
  set("engine.polling", "targeted");
  set("engine.sleep_interval", "1.5 ms");

  EngineConfig copy;
  SettingList copy_list;
  declare_settings(copy_list, copy);
  copy_list.restore(list.save());

  EXPECT_EQ(copy.polling, "targeted");
  EXPECT_EQ(copy.sleep_interval, 1500us);
}

}  // namespace
}  // namespace pollab
