// One writer at a time, for folders and files, across the nodes that share a file system.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "pollab/files/claim.hpp"

namespace pollab {

class WriteLock {
 public:
  /// A holder shows that it is alive ten times in this period.
  static constexpr std::chrono::milliseconds usual_patience{20'000};

  /// Each place is a folder, or a file that need not exist yet. Throws InputError, which names the
  /// holder, if another process writes one of them. A place where nothing can be written is no
  /// fault until `confirm`, so that it can still be read.
  explicit WriteLock(const std::vector<std::filesystem::path>& places,
                     std::chrono::milliseconds patience = usual_patience);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

  /// Call it before each write. Throws InputError unless this process holds every place: one that
  /// was cut off from the file server for too long has been taken for dead.
  void confirm() const;
  /// Whether `confirm` would return.
  [[nodiscard]] bool is_held() const;

 private:
  struct Held {
    std::filesystem::path place;
    Claim claim;
  };

  void take(const std::filesystem::path& place, HolderWatch& watch);
  void start_keeper(std::chrono::milliseconds period);
  [[noreturn]] void keep(pid_t owner, std::chrono::milliseconds period) const;
  void release() const;

  std::vector<Held> held_;
  /// Why some place could not be claimed.
  std::string failure_;
  pid_t keeper_ = 0;
};

}  // namespace pollab
