#include "pollab/files/holder.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace pollab {
namespace {

/// With the rest of the name, well within the 255 bytes that file systems allow.
constexpr std::size_t max_description_bytes = 150;

struct ProcessState {
  char letter = 0;
  std::uint64_t start_ticks = 0;
};

/// Nothing if /proc does not show the process.
std::optional<ProcessState> state_of(pid_t pid) {
  constexpr int fields_between = 18;
  std::string line;
  std::getline(std::ifstream{"/proc/" + std::to_string(pid) + "/stat"}, line, '\0');
  std::istringstream fields{line.substr(line.rfind(')') + 1)};
  ProcessState state;
  fields >> state.letter;
  std::string skipped;
  for (int field = 0; field < fields_between; ++field) fields >> skipped;
  return fields >> state.start_ticks ? std::optional{state} : std::nullopt;
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string this_machine() {
  std::string boot = host_name();
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot;
  struct stat numbering {};
  stat("/proc/self/ns/pid", &numbering);
  return boot + '.' + std::to_string(numbering.st_ino);
}

std::string describe_this_process() {
  const passwd* user = getpwuid(geteuid());
  std::string text = "process " + std::to_string(getpid()) + " of " +
                     (user != nullptr ? user->pw_name : "user " + std::to_string(geteuid())) +
                     " on " + host_name();
  if (const char* job = std::getenv("SLURM_JOB_ID"))
    text += std::string{" (Slurm job "} + job + ')';
  std::ranges::replace(text, '/', '-');
  return text.substr(0, max_description_bytes);
}

}  // namespace

Holder Holder::this_process() {
  return {getpid(), state_of(getpid()).value_or(ProcessState{}).start_ticks, this_machine(),
          describe_this_process()};
}

Holder Holder::from_file_name(const std::string& name) {
  Holder holder;
  std::istringstream words{name};
  words >> holder.pid >> holder.start_ticks >> holder.machine >> std::ws;
  if (std::getline(words, holder.description) && holder.pid > 0) return holder;
  return {.description = '"' + name + '"'};
}

std::string Holder::file_name() const {
  return std::to_string(pid) + ' ' + std::to_string(start_ticks) + ' ' + machine + ' ' +
         description;
}

std::optional<bool> Holder::runs_here() const {
  if (machine != this_machine()) return std::nullopt;
  const std::optional<ProcessState> state = state_of(pid);
  // Some sites hide other users' processes.
  if (!state) return kill(pid, 0) == 0 || errno == EPERM;
  return state->start_ticks == start_ticks && state->letter != 'Z' && state->letter != 'X';
}

}  // namespace pollab
