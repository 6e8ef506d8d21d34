#include "pollab/files/size_limit.hpp"

#include <sys/resource.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

std::atomic<int> oversized_write_count = 0;

rlim_t file_size_limit_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

void survive_file_size_limit() {
  // A handler ends at exec, whereas an ignored signal would stay ignored.
  std::signal(SIGXFSZ, [](int) { ++oversized_write_count; });
}

int oversized_writes() {
  return oversized_write_count;
}

std::string mention_file_size_limit() {
  if (file_size_limit_bytes() == RLIM_INFINITY) return "";
  return " (`ulimit -f` allows " + std::to_string(file_size_limit_bytes()) + " bytes in a file)";
}

std::string describe_write_error(int error) {
  return std::strerror(error) + (error == EFBIG ? mention_file_size_limit() : "");
}

void check_memory_file_size(std::uint64_t bytes, const std::string& purpose) {
  if (bytes <= file_size_limit_bytes()) return;
  throw InputError("cannot make a file in memory of " + std::to_string(bytes) + " bytes for " +
                   purpose + mention_file_size_limit() + "; raise that limit");
}

}  // namespace pollab
