// Small wrappers over the operating system.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <ctime>
#include <string>
#include <utility>

namespace pollab::launch {

/// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  /// Whether input, or its end, came within the timeout.
  [[nodiscard]] bool await_input(std::chrono::milliseconds timeout) const;

 private:
  int number_ = -1;
};

/// `what`, a colon, and the meaning of errno.
[[nodiscard]] std::string with_errno(const std::string& what);
/// Empty if the variable is not set.
[[nodiscard]] std::string environment_value(const char* name);
/// Negative unless the variable is a whole number.
[[nodiscard]] int environment_number(const char* name);
/// Equal for processes that can share memory.
[[nodiscard]] std::string machine_name();
/// A coordinator holds a socket for each rank, which the usual soft limit would not allow.
void allow_many_descriptors();
/// Raises the soft limit to the hard one. Slurm carries a login node's low soft limit into a job.
void allow_locked_memory();

[[nodiscard]] timespec to_timespec(std::chrono::nanoseconds duration);
/// Zero for the CPU clock of a thread that has ended.
[[nodiscard]] std::chrono::nanoseconds read_clock(clockid_t clock);

}  // namespace pollab::launch
