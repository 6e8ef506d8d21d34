#include "pollab/simmodels/simgrid/platform_check.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <system_error>

#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/file/platform_file.hpp"
#include "pollab/simmodels/simgrid/layout.hpp"
#include "pollab/simmodels/simgrid/simgrid_platform.hpp"

namespace pollab::sim {
namespace {

constexpr int refused_status = 2;

[[noreturn]] void load_and_exit(const PlatformConfig& config, Node nodes, int messages) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  dup2(messages, STDERR_FILENO);
  try {
    const SimgridPlatform platform{config, nodes};
    _exit(0);
  } catch (const InputError& error) {
    std::fputs(error.what(), stderr);
    _exit(refused_status);
  }
}

std::string read_until_closed(int pipe_end) {
  std::string text;
  std::array<char, 4096> block{};
  while (const ssize_t length = read(pipe_end, block.data(), block.size())) {
    if (length < 0 && errno != EINTR) break;
    if (length > 0) text.append(block.data(), static_cast<std::size_t>(length));
  }
  return text;
}

void load_in_child(const PlatformConfig& config, Node nodes) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start SimGrid");
  if (child == 0) load_and_exit(config, nodes, ends[1]);
  close(ends[1]);
  const std::string said = read_until_closed(ends[0]);
  close(ends[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return;
  if (WIFEXITED(status) && WEXITSTATUS(status) == refused_status) throw InputError(said);
  throw InputError(describe_rejection(config.topology, said.empty() ? "it crashed" : said));
}

}  // namespace

void check_platform_file(const PlatformConfig& config, Node nodes) {
  // A sweep asks for each of its points, and a large fat tree takes SimGrid many seconds.
  static std::map<std::string, Node> most_nodes_passed;
  const PlatformFile file = read_platform_for(config.topology, nodes);
  std::string all_that_simgrid_sees = file.text_for_simgrid;
  for (const VaryingLink& link : file.varying_links) all_that_simgrid_sees += link.id + "\n";
  Node& passed = most_nodes_passed[all_that_simgrid_sees];
  if (nodes <= passed) return;
  load_in_child(config, nodes);
  passed = nodes;
}

std::vector<std::string> notes_on_platform_file(const PlatformConfig& config) {
  PlatformFile file = read_platform_file(config.topology);
  if (config.network == NetworkModel::flow &&
      file.fastest_bytes_per_second > config.hardware.pcie_bandwidth * 1e9) {
    file.notes.push_back(fmt::format(
        "{} has links faster than platform.pcie_bandwidth, which the flow network ignores on a "
        "platform file; platform.network=packet applies it.",
        std::filesystem::path{config.topology}.filename().string()));
  }
  return std::move(file.notes);
}

}  // namespace pollab::sim
