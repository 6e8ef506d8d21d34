// One process's claim to be the only writer of something, made with renames alone.
//
// flock and fcntl cannot do this on a cluster. Lustre mounted with `localflock`, and NFS with
// `nolock` or `local_lock`, grant the same lock to every node and say nothing; Lustre's `noflock`
// fails both calls. But every server refuses to rename a folder onto one that is not empty. So a
// claim is a folder with one empty file, whose name says who holds it. A dead holder's file is
// deleted by that name, which can never remove the claim of whoever came next.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace pollab {

/// Tells holders that are alive from those that are dead.
class HolderWatch {
 public:
  /// A holder on another machine is dead once its file has not been touched for this long.
  explicit HolderWatch(std::chrono::milliseconds patience) : patience_(patience) {}

  /// It may take all of that time, and then says so on standard error.
  [[nodiscard]] bool is_alive(const std::filesystem::path& holder_file);

 private:
  [[nodiscard]] bool is_touched_in_time(const std::filesystem::path& holder_file) const;

  std::chrono::milliseconds patience_;
  std::set<std::string> silent_;
};

class Claim {
 public:
  /// `folder` is the claim itself. It is not yet taken.
  explicit Claim(const std::filesystem::path& folder);

  /// Returns who holds it instead, as in "process 12 of ann on node7". Throws
  /// std::filesystem::filesystem_error if nothing can be written there.
  [[nodiscard]] std::optional<std::string> take(HolderWatch& watch) const;
  [[nodiscard]] bool is_held() const;

  /// These two only make system calls, so the child of a process with threads may use them.
  void touch() const;
  void release() const;

 private:
  /// False if there is a claim already.
  [[nodiscard]] bool move_into_place() const;

  std::filesystem::path folder_;
  std::filesystem::path own_file_;
};

}  // namespace pollab
