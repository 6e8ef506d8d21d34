#include "pollab/backends/device/rank/overlay.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "pollab/backends/device/rank/descriptors.hpp"
#include "pollab/backends/device/rank/identity.hpp"
#include "pollab/backends/device/rank/runtime.hpp"

namespace pollab::device::rank {
namespace {

constexpr std::array<std::string_view, 5> hidden_prefixes{
    "/etc/hosts", "/proc/cpuinfo", "/dev/infiniband", "/dev/shm", "/sys/class/infiniband"};

/// Empty for a path that stays as it is.
std::string real_path_of(std::string_view path) {
  const auto is_hidden = [path](std::string_view prefix) { return path.starts_with(prefix); };
  const std::string_view overlay = channel().setup.overlay_folder.data();
  // TMPDIR, and so the job's own folder, may be in /dev/shm.
  if (path.starts_with(overlay.substr(0, overlay.rfind('/')))) return {};
  if (std::ranges::any_of(hidden_prefixes, is_hidden)) {
    return std::string{overlay} + std::string{path};
  }
  if (!path.starts_with("/proc/")) return {};
  const std::string own = "/proc/" + std::to_string(simulated_process_id());
  return path.starts_with(own) ? "/proc/self" + std::string{path.substr(own.size())} : "";
}

}  // namespace

long use_paths(const SystemCall& call, std::initializer_list<std::size_t> arguments) {
  SystemCall redirected = call;
  std::array<std::string, 4> real_paths;
  for (const std::size_t argument : arguments) {
    const char* path = call.pointer<const char>(argument);
    const std::string& real = real_paths.at(argument) = path != nullptr ? real_path_of(path) : "";
    if (!real.empty()) redirected.arguments.at(argument) = reinterpret_cast<long>(real.c_str());
  }
  return pass_on(redirected);
}

}  // namespace pollab::device::rank
