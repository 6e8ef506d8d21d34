#include <fmt/core.h>

#include <filesystem>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/mpi/replay/prepare/trace.hpp"
#include "pollab/mpi/replay/record_job.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/notes.hpp"

namespace pollab {
namespace {

class RecordCommand final : public Command {
 public:
  void declare(OptionList& options) override {
    options = {
        {"command", &words_, "What starts the job, such as mpirun, after --", "COMMAND", true},
        {"--out", &folder_, "Where the ranks write, which every node must see", "DIR", true},
        {"--force", &force_, "Replace the recording that --out already holds"}};
  }

  int run() override {
    const bool replaces = !trace::rank_files_in(folder_).empty();
    if (replaces && !force_)
      throw InputError(folder_ + " already holds a recording; name another folder, or add --force");
    // The old recording stays until the job has made a whole new one.
    const std::filesystem::path folder = std::filesystem::path{folder_} / (replaces ? "new" : "");
    make_folder(folder);
    for (const auto& left_over : trace::rank_files_in(folder)) remove_path(left_over);

    const int status = trace::record_job(words_, folder);
    if (!examine(folder)) return status != 0 ? status : exit_run_failed;
    if (replaces) replace_with(folder);
    fmt::print(
        stderr,
        "a scenario replays it with workload.pattern = \"replay\" and workload.trace = \"{}\"\n",
        folder_);
    return status;
  }

 private:
  /// Says whether it can be replayed.
  static bool examine(const std::filesystem::path& folder) {
    if (trace::rank_files_in(folder).empty()) {
      fmt::print(stderr,
                 "pollab: no rank was recorded; the program has to call MPI_Init from a shared "
                 "library, and its launcher to pass on LD_PRELOAD and POLLAB_RECORD_*\n");
      return false;
    }
    try {
      const trace::Trace& recorded = trace::prepare_trace(folder);
      fmt::print(stderr, "recorded {} events of {} ranks\n", recorded.events, recorded.ranks);
      show_notes(recorded.notes);
      return true;
    } catch (const InputError& error) {
      fmt::print(stderr, "pollab: the recording cannot be replayed: {}\n", error.what());
      return false;
    }
  }

  void replace_with(const std::filesystem::path& newer) const {
    for (const auto& file : trace::rank_files_in(folder_)) remove_path(file);
    for (const auto& file : trace::rank_files_in(newer)) move_path(file, folder_ / file.filename());
    std::error_code holds_more;
    std::filesystem::remove(newer, holds_more);
  }

  std::vector<std::string> words_;
  std::string folder_;
  bool force_ = false;
};

}  // namespace

CommandEntry record_command() {
  return {"record", "Record a job under its own MPI library, to replay it",
          std::make_unique<RecordCommand>()};
}

}  // namespace pollab
