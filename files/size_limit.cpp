#include "pollab/files/size_limit.hpp"

#include <sys/resource.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

rlim_t file_size_limit_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

void survive_file_size_limit() {
  // A handler ends at exec, whereas an ignored signal would stay ignored.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

std::string describe_file_size_limit() {
  return "`ulimit -f` allows " + std::to_string(file_size_limit_bytes()) + " bytes in a file";
}

std::string describe_write_error(int error) {
  const std::string meaning = std::strerror(error);
  if (error != EFBIG || file_size_limit_bytes() == RLIM_INFINITY) return meaning;
  return meaning + " (" + describe_file_size_limit() + ')';
}

void check_memory_file_size(std::uint64_t bytes, const std::string& purpose) {
  if (bytes <= file_size_limit_bytes()) return;
  throw InputError("pollab needs " + std::to_string(bytes) + " bytes for " + purpose +
                   ", in a file in memory, and " + describe_file_size_limit() +
                   "; raise that limit");
}

}  // namespace pollab
