#include "pollab/files/claim.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <thread>

#include "pollab/files/holder.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

/// Each attempt fails only if the claim has just changed hands, or NFS still shows its old state.
constexpr int claim_attempts = 100;
constexpr std::chrono::milliseconds claim_pause{50};

/// Nothing if the file has gone. It is opened, since NFS may answer a bare stat from its cache.
std::optional<std::pair<time_t, long>> last_touch(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status {};
  const bool is_there = (file >= 0 || errno != ENOENT) && stat(path.c_str(), &status) == 0;
  if (file >= 0) close(file);
  if (!is_there) return std::nullopt;
  return std::pair{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

bool HolderWatch::is_alive(const fs::path& holder_file) {
  const std::string name = holder_file.filename();
  const Holder holder = Holder::from_file_name(name);
  if (const std::optional<bool> runs = holder.runs_here()) return *runs;
  if (silent_.contains(name)) return false;
  std::cerr << "note: waiting up to " << std::chrono::ceil<std::chrono::seconds>(patience_).count()
            << " s to see whether " << holder.description << " is still writing.\n";
  if (is_touched_in_time(holder_file)) return true;
  silent_.insert(name);
  return false;
}

// Only a change counts, since the two machines' clocks may differ.
bool HolderWatch::is_touched_in_time(const fs::path& holder_file) const {
  const auto first = last_touch(holder_file);
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  while (first && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(patience_ / 50);
    if (const auto latest = last_touch(holder_file); latest != first) return latest.has_value();
  }
  return false;
}

Claim::Claim(const fs::path& folder)
    : folder_(fs::absolute(folder)), own_file_(folder_ / Holder::this_process().file_name()) {}

std::optional<std::string> Claim::take(HolderWatch& watch) const {
  for (int attempt = 0; attempt < claim_attempts; ++attempt) {
    if (move_into_place()) return std::nullopt;
    std::error_code released;
    for (const fs::directory_entry& file : fs::directory_iterator{folder_, released}) {
      if (watch.is_alive(file)) return Holder::from_file_name(file.path().filename()).description;
      fs::remove(file);
    }
    if (rmdir(folder_.c_str()) != 0) std::this_thread::sleep_for(claim_pause);
  }
  return "whoever made " + folder_.string();
}

bool Claim::move_into_place() const {
  const Holder self = Holder::this_process();
  const fs::path draft =
      folder_.parent_path() / (".pollab-draft." + self.machine + '.' + std::to_string(self.pid));
  fs::create_directory(draft);
  std::error_code error;
  if (std::ofstream{draft / own_file_.filename()}) {
    fs::rename(draft, folder_, error);
  } else {
    error = {errno, std::generic_category()};
  }
  std::error_code moved;
  fs::remove_all(draft, moved);
  if (error == std::errc::directory_not_empty || error == std::errc::file_exists) return false;
  // NFS reports an error for a rename that worked, if it had to send it twice.
  if (!error || is_held()) return true;
  throw fs::filesystem_error{"rename", folder_, error};
}

bool Claim::is_held() const {
  return last_touch(own_file_).has_value();
}

void Claim::touch() const {
  utimensat(AT_FDCWD, own_file_.c_str(), nullptr, 0);
}

void Claim::release() const {
  unlink(own_file_.c_str());
  rmdir(folder_.c_str());
}

}  // namespace pollab
