#include <fmt/core.h>

#include "pollab/backends/device/launcher/program.hpp"
#include "pollab/backends/registry/registry.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {
namespace {

class DeviceFlagsCommand final : public Command {
  void declare(OptionList& /*options*/) override {}

  int run() override {
    require_backend(backend_named("device"));
    if constexpr (POLLAB_HAS_DEVICE) fmt::print("{}\n", device::counting_flags());
    return exit_success;
  }
};

}  // namespace

CommandEntry device_flags_command() {
  return {"device-flags", "Print the CFLAGS with which a library's polling costs simulated time",
          std::make_unique<DeviceFlagsCommand>()};
}

}  // namespace pollab
