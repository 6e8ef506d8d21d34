#include "pollab/mpi/simulated/warnings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <set>

namespace pollab::mpi {
namespace {

int warnings_descriptor = STDERR_FILENO;

}  // namespace

void prepare_warnings() {
  warnings_descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void warn_once(std::string_view topic, const std::string& text) {
  static std::mutex lock;
  static std::set<std::string> topics;
  const int error_number = errno;
  const std::scoped_lock held{lock};
  if (topics.emplace(topic).second) dprintf(warnings_descriptor, "warning: %s\n", text.c_str());
  errno = error_number;
}

}  // namespace pollab::mpi
