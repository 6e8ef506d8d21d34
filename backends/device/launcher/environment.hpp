// A rank's environment: the caller's, the scenario's, and what libraries need to use the device.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pollab/backends/entry/entry.hpp"

namespace pollab::device {

class Environment {
 public:
  /// This process's, without what a launcher of its own has told it.
  [[nodiscard]] static Environment inherited();

  /// Empty if it is not set.
  [[nodiscard]] std::string value(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  /// Takes "NAME=value".
  void set(const std::string& entry);
  void set_default(const std::string& name, const std::string& value) {
    values_.emplace(name, value);
  }
  /// For a list such as PATH.
  void prepend(const std::string& name, const std::string& first);

  [[nodiscard]] std::vector<std::string> entries() const;

 private:
  std::map<std::string, std::string> values_;
};

enum class OpenMpiTransport : std::uint8_t { openib, ucx };

/// Nothing that is set already changes. Each library reads only its own variables, so those of all
/// are added, and it does not matter what a script goes on to start.
void add_library_defaults(Environment& environment, const JobSetup& setup,
                          OpenMpiTransport transport);

/// Whether the user has asked Open MPI for UCX.
[[nodiscard]] bool asks_for_ucx(const Environment& environment);

/// The first variable by which the user has turned a library's shared memory on, or else empty.
[[nodiscard]] std::string shared_memory_request(const Environment& environment);

}  // namespace pollab::device
