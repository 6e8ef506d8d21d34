// Gives each rank its command and environment, and serves every way of finding its peers.
#pragma once

#include <optional>
#include <vector>

#include "pollab/backends/device/launcher/config.hpp"
#include "pollab/backends/device/launcher/environment.hpp"
#include "pollab/backends/device/launcher/program.hpp"
#include "pollab/backends/device/launcher/servers/engine_server.hpp"
#include "pollab/backends/device/launcher/servers/pmi_server.hpp"
#include "pollab/backends/device/launcher/servers/pmix_server.hpp"
#include "pollab/job/command_parts.hpp"

namespace pollab::device {

/// The words that go before a rank's own. Throws InputError if gdb cannot be found.
[[nodiscard]] std::vector<std::string> debugger_words(const DeviceConfig& config);

class JobLauncher final : public Launcher {
 public:
  JobLauncher(const JobSetup& setup, const Program& program, Environment environment,
              const std::filesystem::path& scratch);

  [[nodiscard]] RankCommand command(Rank rank) override;
  [[nodiscard]] std::optional<Abort> settle(Rank rank) override;
  [[nodiscard]] std::vector<std::string> reports() const override { return engine_.reports(); }
  [[nodiscard]] std::vector<std::string> notes() const override { return engine_.notes(); }

 private:
  [[nodiscard]] Environment environment_of(Rank rank) const;

  DeviceConfig config_;
  std::vector<CommandPart> parts_;
  Environment environment_;
  JobShape shape_;
  PmiServer pmi_;
  EngineServer engine_;
  /// Absent where its library is.
  std::optional<PmixServer> pmix_;
};

}  // namespace pollab::device
