// Runs a job of pollab's own on the device. The device's library must be in a rank from its start,
// so the ranks are not forks but new copies of this executable, which end in `launch::be_rank`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/program.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::device {

/// `arguments` tell a copy what to do, and `rank_settings` are for `launch::Bootstrap::settings`.
/// As a `run_job` does, it throws InputError if the job cannot be set up.
[[nodiscard]] inline DeviceResult run_own_copies(const BackendEntry& backend, JobSetup setup,
                                                 std::vector<std::string> arguments,
                                                 std::string rank_settings = "") {
  SettingList keys;
  backend.declare_keys(keys, setup.backend_settings);
  keys.find("device.library")->assign(std::string{});
  backend.check_job(setup);

  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  const Program program{.parts = {{.ranks = setup.job.ranks, .words = std::move(arguments)}},
                        .output_to_stderr = true,
                        .rank_settings = std::move(rank_settings)};
  DeviceResult result = backend.own_library.run(setup, program).run;
  constexpr int refused = 2;
  if (result.exit_status == refused) throw InputError{result.job.diagnosis};
  return result;
}

}  // namespace pollab::device
