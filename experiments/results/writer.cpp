#include "pollab/experiments/results/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/results/set_aside.hpp"

namespace pollab {
namespace {

bool ended_in_error(const Row& row) {
  return row.outcome.status == JobStatus::error;
}

/// So that a complete folder can be resumed, to print it, where nothing can be written.
void update_file(const std::filesystem::path& path, const std::string& content) {
  if (!std::filesystem::exists(path) || read_file(path) != content) replace_file(path, content);
}

}  // namespace

void ResultsWriter::write_with_remedy(const std::function<void()>& write) const {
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

ResultsWriter::ResultsWriter(std::filesystem::path folder, const RunRecord& record,
                             IfPresent if_present, bool resumable)
    : folder_(std::move(folder)), was_vacant_(!holds_results(folder_)), resumable_(resumable) {
  if (was_vacant_) {
    RecordFiles{record}.write_to(folder_);
  } else if (if_present == IfPresent::replace) {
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
  std::string mismatch = mismatch_between(earlier.record, record);
  if (mismatch.empty() && earlier.record.shard != record.shard) {
    mismatch = fmt::format("it holds --shard {}/{}", earlier.record.shard.number,
                           earlier.record.shard.count);
  }
  if (!mismatch.empty()) {
    throw InputError(
        fmt::format("cannot resume {0} with this sweep: {1}; `pollab run {0} --out {0} "
                    "--resume` finishes it as it was begun",
                    folder_.string(), mismatch));
  }
  const std::size_t dropped = std::erase_if(earlier.rows, ended_in_error);
  kept_rows_ = std::move(earlier.rows);
  if (dropped > 0) remove_path(folder_ / csv_name);
  write_with_remedy([&] { update_file(folder_ / journal_name, rows_to_json(kept_rows_)); });
}

void ResultsWriter::replace_old_results() {
  if (!replacement_) return;
  std::ignore = SetAside{folder_};
  replacement_->write_to(folder_);
  replacement_.reset();
}

void ResultsWriter::append(const Row& row) {
  replace_old_results();
  write_with_remedy([&] { append_to_file(folder_ / journal_name, row_to_json(row) + '\n'); });
}

void ResultsWriter::abandon() const {
  if (was_vacant_) remove_path(folder_ / record_name);
}

void ResultsWriter::finish(const Results& results) {
  replace_old_results();
  write_with_remedy([&] {
    update_file(folder_ / journal_name, rows_to_json(results.rows));
    update_file(folder_ / csv_name, format_csv(tabulate_rows(results)));
  });
  if (!results.partial() && std::ranges::none_of(results.rows, ended_in_error))
    remove_path(set_aside_folder(folder_));
}

}  // namespace pollab
