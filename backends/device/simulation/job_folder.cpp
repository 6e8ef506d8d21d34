#include "pollab/backends/device/simulation/job_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "pollab/backends/device/channel/channel.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::device {
namespace {

namespace fs = std::filesystem;

void write_hosts(const fs::path& path, Rank nodes) {
  std::ofstream hosts{path};
  hosts << "127.0.0.1 localhost\n";
  for (Rank node = 0; node < nodes; ++node) hosts << "127.0.0.1 " << node_name(node) << '\n';
}

/// This machine's, but libraries must find the rate of the simulated cycle counter there.
void write_processors(const fs::path& path) {
  const double megahertz = 1e6 / static_cast<double>(cycle.count());
  std::ifstream real{"/proc/cpuinfo"};
  std::ofstream simulated{path};
  for (std::string line; std::getline(real, line);) {
    if (line.starts_with("cpu MHz")) {
      line = fmt::format("cpu MHz\t\t: {:.3f}", megahertz);
    } else if (line.starts_with("bogomips")) {
      line = fmt::format("bogomips\t: {:.2f}", 2 * megahertz);
    } else if (line.starts_with("model name")) {
      line = fmt::format("model name\t: Simulated CPU @ {:.2f}GHz", megahertz / 1000);
    }
    simulated << line << '\n';
  }
}

}  // namespace

std::string node_name(Rank node) {
  return fmt::format("node{}", node);
}

JobFolder::JobFolder(Rank nodes) {
  std::error_code failure;
  std::string name = fs::temp_directory_path(failure) / "pollab-XXXXXX";
  if (failure || mkdtemp(name.data()) == nullptr) {
    throw InputError{launch::with_errno("cannot make a folder for the job's files") +
                     "; set TMPDIR to one that you can write to"};
  }
  root_ = fs::absolute(name);
  const auto [overlay, scratch] = folders();
  for (const char* folder : {"etc", "proc", "dev/shm"}) fs::create_directories(overlay / folder);
  fs::create_directory(scratch);
  write_hosts(overlay / "etc/hosts", nodes);
  write_processors(overlay / "proc/cpuinfo");
}

void JobFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

}  // namespace pollab::device
