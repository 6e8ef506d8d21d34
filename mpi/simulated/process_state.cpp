#include "pollab/mpi/simulated/process_state.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace pollab::mpi {
namespace {

struct WatchedVariable {
  std::byte* address;
  std::vector<std::byte> first_value;

  [[nodiscard]] bool has_changed() const {
    // Most are pointers, and a comparison of a known size needs no call.
    if (first_value.size() == sizeof(void*)) [[likely]]
      return std::memcmp(address, first_value.data(), sizeof(void*)) != 0;
    return std::memcmp(address, first_value.data(), first_value.size()) != 0;
  }
};

std::vector<WatchedVariable> watched_variables;

void exchange_all(const std::vector<std::unique_ptr<ProcessState::Setting>>& settings) {
  if (settings.empty()) return;
  const int error_number = errno;
  for (const auto& setting : settings) setting->exchange();
  errno = error_number;
}

}  // namespace

void ProcessState::watch(std::span<std::byte> variable) {
  watched_variables.push_back({variable.data(), {variable.begin(), variable.end()}});
}

void ProcessState::uninstall() {
  ProcessState* const leaving = std::exchange(installed_, nullptr);
  if (leaving == nullptr) return;
  for (std::vector<std::byte>& value : leaving->values_) value.clear();
  for (std::size_t index = 0; index < watched_variables.size(); ++index) {
    const WatchedVariable& variable = watched_variables[index];
    if (!variable.has_changed()) continue;
    if (leaving->values_.size() <= index) leaving->values_.resize(index + 1);
    leaving->values_[index].assign(variable.address,
                                   variable.address + variable.first_value.size());
    std::ranges::copy(variable.first_value, variable.address);
  }
  // Last, since the time zone follows the environment.
  exchange_all(leaving->settings_);
}

void ProcessState::replace_installed() {
  uninstall();
  installed_ = this;
  for (std::size_t index = 0; index < values_.size(); ++index)
    std::ranges::copy(values_[index], watched_variables[index].address);
  exchange_all(settings_);
}

}  // namespace pollab::mpi
