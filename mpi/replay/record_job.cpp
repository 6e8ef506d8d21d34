#include "pollab/mpi/replay/record_job.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <random>

#include "pollab/engine/errors.hpp"
#include "pollab/mpi/replay/format/recording.hpp"
#include "pollab/mpi/replay/prepare/trace.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab::trace {
namespace {

namespace fs = std::filesystem;

constexpr const char* passed_variables[] = {"LD_PRELOAD", folder_variable, run_variable};

volatile std::sig_atomic_t running_job = 0;

void add_to_variable(const char* name, const std::string& value, char separator) {
  const char* earlier = std::getenv(name);
  const bool has_earlier = earlier != nullptr && *earlier != '\0';
  setenv(name, (has_earlier ? std::string{earlier} + separator + value : value).c_str(), 1);
}

void tell_ranks(const fs::path& folder) {
  const std::string recorder = mpi::library_path().replace_filename("recorder.so");
  if (!fs::exists(recorder))
    throw InputError{recorder + " is missing; build or install all of pollab again"};
  if (recorder.find_first_of(" :") != recorder.npos) {
    throw InputError{"LD_PRELOAD cannot name " + recorder +
                     "; put pollab in a folder without a space or a colon in its path"};
  }
  // Last, so that another tool's wrappers still run, and call ours.
  add_to_variable("LD_PRELOAD", recorder, ':');
  setenv(folder_variable, fs::absolute(folder).c_str(), 1);
  std::random_device dice;
  setenv(run_variable, fmt::format("{:x}{:08x}", dice(), dice()).c_str(), 1);
}

bool is_open_mpi_launcher(const std::string& word) {
  try {
    const fs::path path = fs::canonical(mpi::Executable{{.command = {word}}}.path);
    return path.filename() == "orterun" ||
           (path.filename() == "mpirun" && fs::exists(path.parent_path() / "ompi_info"));
  } catch (const InputError&) {
    return false;
  }
}

/// Other launchers give ranks on other nodes the whole environment. Open MPI's has two ways to name
/// what to give, and refuses both at once.
std::vector<std::string> with_variables_passed_on(std::vector<std::string> command) {
  constexpr const char* list_variable = "OMPI_MCA_mca_base_env_list";
  if (std::getenv(list_variable) != nullptr) {
    add_to_variable(list_variable, fmt::to_string(fmt::join(passed_variables, ";")), ';');
    return command;
  }
  if (!is_open_mpi_launcher(command.front())) return command;
  for (std::size_t at = 0; at + 1 < command.size(); ++at) {
    if (command[at] != "mca_base_env_list") continue;
    command[at + 1] += fmt::format(";{}", fmt::join(passed_variables, ";"));
    return command;
  }
  std::vector<std::string> words;
  for (std::string& word : command) {
    const bool begins_program = words.empty() || word == ":";
    words.push_back(std::move(word));
    for (const char* name : passed_variables) {
      if (begins_program) words.insert(words.end(), {"-x", name});
    }
  }
  return words;
}

/// A terminal's interrupt reaches the job by itself, and a launcher takes a second one as an order
/// to give up on cleaning up.
void leave_signals_to(pid_t job) {
  running_job = job;
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, [](int number) { kill(running_job, number); });
}

}  // namespace

std::vector<fs::path> rank_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, absent}) {
    if (is_rank_file(entry.path())) files.push_back(entry.path());
  }
  return files;
}

int record_job(std::vector<std::string> command, const fs::path& folder) {
  tell_ranks(folder);
  command = with_variables_passed_on(std::move(command));
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t job = 0;
  if (const int error = posix_spawnp(&job, words[0], nullptr, nullptr, words.data(), environ))
    throw InputError{fmt::format("cannot start {}: {}", command.front(), std::strerror(error))};
  leave_signals_to(job);
  int status = 0;
  while (waitpid(job, &status, 0) < 0 && errno == EINTR) continue;
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace pollab::trace
