// A launcher that passes nothing on, or none at all: the lead leaves its address in a directory
// that every process can see. Whoever reads that file can join the job, so only its user may.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/joining/process_manager.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::launch {
namespace {

/// In a directory that others can write to, one of them could pose as the lead.
bool is_private(const Descriptor& file) {
  struct stat status {};
  return fstat(file.number(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

class Directory final : public ProcessManager {
 public:
  struct Places {
    std::vector<std::filesystem::path> files;  ///< Any one of them will do.
    /// The user named the directory, whose file system may know no owners.
    bool trusted = false;
    std::string remedy;
  };

  Directory(Rank process, Rank processes, Places places) : places_(std::move(places)) {
    allocation.process = process;
    allocation.processes = processes;
  }
  ~Directory() override {
    if (!allocation.is_lead()) return;
    for (const std::filesystem::path& path : places_.files) unlink(path.c_str());
  }

  std::string broadcast(const std::string& text) override {
    if (!allocation.is_lead()) return await_line();
    bool written = false;
    for (const std::filesystem::path& path : places_.files) written |= write_line(path, text);
    if (!written) throw InputError{with_errno("cannot write " + names()) + "; " + places_.remedy};
    return text;
  }

 private:
  [[nodiscard]] std::string names() const {
    std::string text;
    for (const std::filesystem::path& path : places_.files)
      text += (text.empty() ? "" : " or ") + path.string();
    return text;
  }

  [[nodiscard]] bool write_line(const std::filesystem::path& path, const std::string& text) const {
    unlink(path.c_str());
    const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (!file.is_open()) return false;
    errno = EPERM;
    return (places_.trusted || is_private(file)) &&
           dprintf(file.number(), "%s\n", text.c_str()) > 0;
  }

  [[nodiscard]] std::optional<std::string> read_line(const std::filesystem::path& path) const {
    // NFS remembers that a file was missing, until its directory is opened again.
    const Descriptor folder{open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    const Descriptor file{open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (!file.is_open() || !(places_.trusted || is_private(file))) return std::nullopt;
    std::array<char, 1024> letters{};
    const ssize_t length = read(file.number(), letters.data(), letters.size());
    // Without its newline, it is still being written.
    if (length <= 0 || letters[static_cast<std::size_t>(length) - 1] != '\n') return std::nullopt;
    return std::string{letters.data(), static_cast<std::size_t>(length) - 1};
  }

  [[nodiscard]] std::string await_line() const {
    using std::chrono::milliseconds;
    const auto deadline = std::chrono::steady_clock::now() + joining_time;
    // Thousands of processes may be asking one file server.
    for (milliseconds pause{10}; std::chrono::steady_clock::now() < deadline;
         pause = std::min(pause * 3 / 2, milliseconds{1000})) {
      for (const std::filesystem::path& path : places_.files) {
        if (std::optional<std::string> line = read_line(path)) return std::move(*line);
      }
      std::this_thread::sleep_for(pause);
    }
    throw InputError{"process 0 did not write " + names() + "; " + places_.remedy};
  }

  Places places_;
};

}  // namespace

std::unique_ptr<ProcessManager> join_directory() {
  const Rank process = environment_number("POLLAB_PROCESS");
  const Rank processes = environment_number("POLLAB_PROCESSES");
  if (process < 0 || process >= processes) {
    throw InputError{
        "POLLAB_JOIN_DIR needs POLLAB_PROCESSES, their number, and POLLAB_PROCESS, which counts "
        "them from 0"};
  }
  return std::make_unique<Directory>(
      process, processes,
      Directory::Places{.files = {environment_value("POLLAB_JOIN_DIR") + "/pollab-lead"},
                        .trusted = true,
                        .remedy = "give every process the same POLLAB_JOIN_DIR"});
}

std::unique_ptr<ProcessManager> join_slurm_step() {
  // Clusters may share a file system, and a requeued job has the same numbers again.
  std::string name = ".pollab-step";
  for (const char* part : {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID",
                           "SLURM_RESTART_COUNT", "SLURM_SRUN_COMM_PORT"})
    name += "-" + environment_value(part);

  // Some sites' nodes cannot write to home directories, and some working directories are local.
  std::vector<std::string> folders{".", environment_value("HOME")};
  if (const std::string chosen = environment_value("POLLAB_JOIN_DIR"); !chosen.empty())
    folders = {chosen};
  Directory::Places places{
      .remedy =
          "set POLLAB_JOIN_DIR to a directory of yours that all tasks see, or give srun "
          "--mpi=pmix or --mpi=pmi2"};
  for (const std::filesystem::path folder : folders) {
    if (!folder.empty()) places.files.push_back(folder / name);
  }
  return std::make_unique<Directory>(environment_number("SLURM_PROCID"),
                                     environment_number("SLURM_STEP_NUM_TASKS"), std::move(places));
}

}  // namespace pollab::launch
