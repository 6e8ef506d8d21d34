#include "pollab/experiments/results/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/journal.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/results/set_aside.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

WriteLock lock_results_folder(const std::filesystem::path& folder) {
  make_folder(folder);
  return WriteLock{{folder}};
}

}  // namespace

void ResultsWriter::write_with_remedy(const std::function<void()>& write) const {
  lock_.confirm();
  try {
    write();
  } catch (const InputError& error) {
    throw InputError(
        error.what() +
        std::string{
            resumable_
                ? "; the rows saved so far are kept, so make room and run again with --resume"
                : "; make room and run again with --force"});
  }
}

// These two touch nothing that is right already, so that a complete folder can be resumed, to print
// it, where nothing can be written.

void ResultsWriter::update_file(const char* name, const std::string& content) const {
  const std::filesystem::path path = folder_ / name;
  if (exists(path) && read_input(path, journal_input) == content) return;
  write_with_remedy([&] { replace_file(path, content); });
}

void ResultsWriter::remove(const std::filesystem::path& path) const {
  if (!exists(path)) return;
  lock_.confirm();
  remove_path(path);
}

ResultsWriter::ResultsWriter(std::filesystem::path folder, const RunRecord& record,
                             IfPresent if_present, bool resumable)
    : folder_(std::move(folder)),
      lock_(lock_results_folder(folder_)),
      was_vacant_(!holds_results(folder_)),
      resumable_(resumable) {
  if (was_vacant_) {
    lock_.confirm();
    RecordFiles{record}.write_to(folder_);
  } else if (if_present == IfPresent::replace) {
    lock_.confirm();
    replacement_.emplace(record);
  } else if (if_present == IfPresent::resume) {
    take_up(record);
  } else {
    throw InputError(fmt::format(
        "{} already holds results; name another folder, or add {}--force to replace them",
        folder_.string(), resumable ? "--resume to finish them or " : ""));
  }
}

void ResultsWriter::take_up(const RunRecord& record) {
  Results earlier = load_results(folder_);
  check_model_can_resume(earlier.record, folder_);
  std::string mismatch = mismatch_between(earlier.record, record);
  if (mismatch.empty() && earlier.record.shard != record.shard) {
    mismatch = fmt::format("it holds --shard {}/{}", earlier.record.shard.number,
                           earlier.record.shard.count);
  }
  if (!mismatch.empty()) {
    throw InputError(
        fmt::format("cannot resume {0} with this sweep: {1}; `pollab run {0} --out {0} "
                    "--resume` finishes it as it was begun, and --force starts again",
                    folder_.string(), mismatch));
  }
  const std::size_t dropped = std::erase_if(earlier.rows, ended_in_error);
  kept_rows_ = std::move(earlier.rows);
  if (dropped > 0) remove(folder_ / csv_name);
  update_file(journal_name, rows_to_json(kept_rows_));
}

void ResultsWriter::replace_old_results() {
  if (!replacement_) return;
  lock_.confirm();
  std::ignore = SetAside{folder_};
  replacement_->write_to(folder_);
  replacement_.reset();
}

void ResultsWriter::append(const Row& row) {
  replace_old_results();
  write_with_remedy([&] { append_to_file(folder_ / journal_name, row_to_json(row) + '\n'); });
}

void ResultsWriter::abandon() const {
  if (was_vacant_ && lock_.is_held()) remove_path(folder_ / record_name);
}

void ResultsWriter::finish(const Results& results) {
  replace_old_results();
  update_file(journal_name, rows_to_json(results.rows));
  update_file(csv_name, format_csv(tabulate_rows(results)));
  if (!results.partial() && std::ranges::none_of(results.rows, ended_in_error))
    remove(set_aside_folder(folder_));
}

}  // namespace pollab
