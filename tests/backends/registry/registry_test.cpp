#include "pollab/backends/registry/registry.hpp"

#include <gtest/gtest.h>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

TEST(Registry, FindsEachBackendByItsNameAndNoneByAnother) {
  for (const Backend backend : all_backends()) EXPECT_EQ(backend_named(backend->name), backend);
  EXPECT_THROW(std::ignore = backend_named("ethernet"), InputError);
  EXPECT_THROW(std::ignore = backend_named(""), InputError);
}

TEST(Registry, ABackendEitherRunsOrSaysHowToGetIt) {
  for (const Backend backend : all_backends()) {
    SCOPED_TRACE(backend->name);
    const bool is_built = backend->absence.empty();
    EXPECT_EQ(backend->check_job != nullptr, is_built);
    EXPECT_EQ(backend->estimate_bytes != nullptr, is_built);
    const bool runs_own_library = backend->capabilities.runs_own_library;
    EXPECT_EQ(backend->run_job != nullptr, is_built && !runs_own_library);
    EXPECT_EQ(backend->own_library.run != nullptr, is_built && runs_own_library);
    EXPECT_EQ(backend->processes.run != nullptr, backend->processes.open_endpoint != nullptr);
  }
  const BackendEntry absent{.name = "absent", .absence = "build it"};
  EXPECT_THROW(require_backend(Backend{absent}), InputError);
}

TEST(BackendSettings, KeysFillTheBackendsStructureAndOutliveAReset) {
  BackendSettings settings;
  SettingList keys;
  declare_settings(keys, settings);
  keys.find("verbs.ring_framing")->assign("checksum");
  const BackendSettings copy = settings;

  settings = {};
  keys.find("verbs.port")->assign("2");

  EXPECT_EQ(copy.as<VerbsConfig>().ring_framing, RingFraming::checksum);
  EXPECT_EQ(copy.as<VerbsConfig>().port, VerbsConfig{}.port);
  EXPECT_EQ(settings.as<VerbsConfig>().port, 2U);
  EXPECT_EQ(keys.find("verbs.ring_framing")->get(), SettingValue{"auto"});
}

}  // namespace
}  // namespace pollab
