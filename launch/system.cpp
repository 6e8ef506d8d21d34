#include "pollab/launch/system.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace pollab::launch {
namespace {

void raise_soft_limit(decltype(RLIMIT_NOFILE) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

bool Descriptor::await_input(std::chrono::milliseconds timeout) const {
  pollfd watched{.fd = number_, .events = POLLIN};
  return ::poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

std::string with_errno(const std::string& what) {
  const std::string meaning = std::generic_category().message(errno);
  return what + ": " + meaning;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int environment_number(const char* name) {
  const std::string text = environment_value(name);
  int number = -1;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : -1;
}

std::string machine_name() {
  // Machines that boot one image can have one host name, and one machine's containers several.
  if (std::string boot; std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot) return boot;
  utsname system{};
  uname(&system);
  return system.nodename;
}

void allow_many_descriptors() {
  raise_soft_limit(RLIMIT_NOFILE);
}

void allow_locked_memory() {
  raise_soft_limit(RLIMIT_MEMLOCK);
}

timespec to_timespec(std::chrono::nanoseconds duration) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
  return {.tv_sec = whole.count(), .tv_nsec = (duration - whole).count()};
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace pollab::launch
