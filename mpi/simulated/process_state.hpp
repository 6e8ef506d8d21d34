// What a process has only one of, such as its current folder, for ranks that share a process.
//
// A rank's own values are swapped in when its program runs after another rank's. A rank that has
// changed nothing keeps nothing, and its switches cost a few comparisons.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace pollab::mpi {

class ProcessState {
 public:
  /// Something that only functions can read and set. A new one holds the value in force.
  struct Setting {
    virtual ~Setting() = default;
    /// Swaps the value that it holds with the one in force.
    virtual void exchange() = 0;
  };

  /// Gives each rank its own value of a library's variable, starting from the present one.
  static void watch(std::span<std::byte> variable);
  template <class T>
  static void watch_variable(T& variable) {
    watch({reinterpret_cast<std::byte*>(&variable), sizeof(T)});
  }
  /// Puts back what the process had before any rank ran.
  static void uninstall();

  void install() {
    if (installed_ != this) replace_installed();
  }

  /// For the installed rank, before it changes the setting.
  template <class Kind>
  Kind& claim() {
    for (const auto& setting : settings_) {
      if (auto* claimed = dynamic_cast<Kind*>(setting.get())) return *claimed;
    }
    return static_cast<Kind&>(*settings_.emplace_back(std::make_unique<Kind>()));
  }

 private:
  [[gnu::noinline]] void replace_installed();

  static inline ProcessState* installed_ = nullptr;
  std::vector<std::unique_ptr<Setting>> settings_;
  /// For each watched variable, the rank's value. Empty or absent if that is the first one.
  std::vector<std::vector<std::byte>> values_;
};

}  // namespace pollab::mpi
