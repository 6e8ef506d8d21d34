// The backends, by name or by what they can do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pollab/backends/entry/entry.hpp"

namespace pollab {

/// One of the registry's entries, whether or not this build can run it.
class Backend {
 public:
  /// The one that runs when none is named.
  Backend();
  explicit Backend(const BackendEntry& entry) : entry_(&entry) {}

  [[nodiscard]] const BackendEntry& operator*() const { return *entry_; }
  [[nodiscard]] const BackendEntry* operator->() const { return entry_; }
  friend bool operator==(Backend, Backend) = default;

 private:
  const BackendEntry* entry_;
};

using BackendTest = bool (*)(const BackendEntry&);

[[nodiscard]] std::vector<Backend> all_backends();
[[nodiscard]] std::vector<Backend> backends_where(BackendTest test);
/// Throws InputError if there is no such backend.
[[nodiscard]] Backend backend_named(std::string_view name);
/// The one that profiles are fitted on, and that real runs are set against.
[[nodiscard]] Backend reference_simulator();

[[nodiscard]] std::string backend_name(Backend backend);
[[nodiscard]] std::vector<std::string> backend_names(const std::vector<Backend>& backends);
/// For a remedy, as in "--backend shm or --backend verbs".
[[nodiscard]] std::string backend_options(BackendTest test);

/// Throws InputError, with the remedy, if this program was built without the backend.
void require_backend(Backend backend);
/// The same, and also if it runs only programs.
void require_workloads(Backend backend);

/// Declares the keys of every backend, built or not.
void declare_settings(SettingList& list, BackendSettings& settings);

}  // namespace pollab
