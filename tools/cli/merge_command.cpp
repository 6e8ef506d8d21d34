#include <fmt/core.h>

#include <filesystem>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/merge.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/writer.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/progress.hpp"

namespace pollab {
namespace {

class MergeCommand final : public Command {
  void declare(OptionList& options) override {
    options = {{"shards", &shards_, "The --out folder of every shard, in any order", "DIR", true},
               {"--out", &folder_, "Where the whole sweep's results go", "DIR", true},
               {"--force", &force_, "Replace the results that --out already holds"}};
  }

  int run() override {
    for (const std::string& shard : shards_) {
      std::error_code absent;
      if (!std::filesystem::equivalent(shard, folder_, absent)) continue;
      throw InputError("--out " + folder_ + " is one of the shards; name another folder");
    }
    const Results merged = merge_shards(shards_);
    ResultsWriter{folder_, merged.record, force_ ? IfPresent::replace : IfPresent::refuse}.finish(
        merged);
    fmt::print(stderr, "merged {} runs of {} shards into {}\n", merged.rows.size(), shards_.size(),
               folder_);
    show_notes(notices_of_other_model(merged.record));
    report_failures(merged);
    note_results_set_aside(folder_);
    return merged.all_ok() ? exit_success : exit_run_failed;
  }

  std::vector<std::string> shards_;
  std::string folder_;
  bool force_ = false;
};

}  // namespace

CommandEntry merge_command() {
  return {"merge", "Join the shards of a sweep into one results folder",
          std::make_unique<MergeCommand>()};
}

}  // namespace pollab
