#include "pollab/files/write_lock.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

constexpr const char* lock_name = ".pollab-lock";

/// Inside a folder, and beside a file, by whichever link either is reached.
std::filesystem::path claim_folder_of(const std::filesystem::path& place) {
  const std::filesystem::path real = weakly_canonical(absolute(place));
  if (is_directory(real)) return real / lock_name;
  return real.parent_path() / ('.' + real.filename().string() + lock_name);
}

}  // namespace

WriteLock::WriteLock(const std::vector<std::filesystem::path>& places,
                     std::chrono::milliseconds patience) {
  HolderWatch watch{patience};
  try {
    for (const std::filesystem::path& place : places) take(place, watch);
    if (!held_.empty()) start_keeper(patience / 10);
  } catch (const InputError&) {
    release();
    throw;
  }
}

WriteLock::~WriteLock() {
  if (keeper_ > 0) {
    kill(keeper_, SIGKILL);
    waitpid(keeper_, nullptr, 0);
  }
  release();
}

void WriteLock::confirm() const {
  if (!failure_.empty()) throw InputError(failure_);
  for (const Held& each : held_) {
    if (each.claim.is_held()) continue;
    throw InputError(each.place.string() +
                     " has been moved, deleted or taken over by another writer since this command "
                     "began, so nothing more is written there");
  }
}

bool WriteLock::is_held() const {
  return failure_.empty() && std::ranges::all_of(held_, &Claim::is_held, &Held::claim);
}

void WriteLock::take(const std::filesystem::path& place, HolderWatch& watch) {
  try {
    if (is_other(place)) return;  // A pipe or a device keeps nothing that could be lost.
    const Claim claim{claim_folder_of(place)};
    if (const std::optional<std::string> holder = claim.take(watch)) {
      throw InputError(place.string() + " is being written by " + *holder +
                       "; wait until that has ended, or write somewhere else");
    }
    held_.push_back({place, claim});
  } catch (const std::filesystem::filesystem_error& error) {
    failure_ = "cannot write " + place.string() + ": " + error.code().message();
  }
}

// A process and not a thread: once there is a second thread, the C library takes its slower paths,
// also in the ranks that are forked later, and saving a run must not change its times.
void WriteLock::start_keeper(std::chrono::milliseconds period) {
  const pid_t owner = getpid();
  keeper_ = fork();
  if (keeper_ == 0) keep(owner, period);
  if (keeper_ > 0) return;
  throw InputError(std::string{"cannot start a process: "} + std::strerror(errno) +
                   "; raise `ulimit -u`");
}

/// Shows other machines that the owner lives. It outlasts the signal that ends the owner, and then
/// releases the claims, so that the next writer seldom has to wait.
void WriteLock::keep(pid_t owner, std::chrono::milliseconds period) const {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_NAME, "pollab-lock");
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  const timespec pause{period.count() / 1000, period.count() % 1000 * 1'000'000};
  while (getppid() == owner) {
    for (const Held& each : held_) each.claim.touch();
    sigtimedwait(&all, nullptr, &pause);
  }
  release();
  _exit(0);
}

void WriteLock::release() const {
  for (const Held& each : held_) each.claim.release();
}

}  // namespace pollab
