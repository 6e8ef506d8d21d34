#include "pollab/experiments/tune/state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/json_member.hpp"
#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/files/input.hpp"

namespace pollab::tune {
namespace {

namespace fs = std::filesystem;

constexpr const char* record_folder = "state";
constexpr const char* runs_name = "state/runs.jsonl";

bool is_there(const fs::path& path) {
  std::error_code unreadable;  // Writing will then fail, and say why.
  return fs::exists(path, unreadable);
}

WriteLock lock_new_folder(const fs::path& folder) {
  make_folder(folder);
  return WriteLock{{folder}};
}

void check_version(const std::string& heading) {
  const std::uint64_t version = JsonMember::parse(heading).at("tune_format_version").count();
  if (version != state_format_version) {
    throw InputError(fmt::format("it has format version {}, and this pollab reads {}", version,
                                 state_format_version));
  }
}

}  // namespace

const std::vector<std::string>& output_names() {
  static const std::vector<std::string> names = {"best.toml",   "summary.txt", "trials.csv",
                                                 "trade.csv",   "trade.svg",   "mvapich2.env",
                                                 "openmpi.env", "library.env"};
  return names;
}

StateFolder::StateFolder(fs::path folder, const RunRecord& record, IfPresent if_present)
    : folder_(std::move(folder)), lock_(lock_new_folder(folder_)) {
  if (holds_results(folder_))
    throw InputError(folder_.string() + " holds the results of a sweep; name another --out");
  const bool holds_search = is_there(folder_ / runs_name);
  if (holds_search && if_present == IfPresent::resume) {
    take_up(record);
    return;
  }
  if (holds_search && if_present == IfPresent::refuse) {
    throw InputError(folder_.string() +
                     " already holds a search; --resume takes it up, and --force replaces it");
  }
  for (const std::string& name : output_names()) {
    if (if_present == IfPresent::replace || !is_there(folder_ / name)) continue;
    throw InputError(fmt::format("{} is in the way; name another --out, or --force replaces it",
                                 (folder_ / name).string()));
  }
  lock_.confirm();
  replacement_.emplace(record);
}

void StateFolder::take_up(const RunRecord& record) {
  const std::string mismatch = mismatch_between(record, load_record(folder_ / record_folder));
  if (!mismatch.empty()) {
    throw InputError(
        fmt::format("{} holds a search of another scenario: {}; name another --out, "
                    "or --force replaces it",
                    folder_.string(), mismatch));
  }
  const fs::path file = folder_ / runs_name;
  const std::string text = read_input(file, journal_input);
  // A last line without its end was cut off.
  const std::string whole = text.substr(0, text.rfind('\n') + 1);
  try {
    check_version(whole.substr(0, whole.find('\n')));
    saved_runs_ = whole.substr(whole.find('\n') + 1);
    std::ignore = parse_saved_runs(saved_runs_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; --force starts again", file.string(), error.what()));
  }
  lock_.confirm();
  if (whole != text) replace_file(file, whole);
}

void StateFolder::begin_afresh() {
  if (!replacement_) return;
  // Old runs go first, so that they never stand under a new record.
  remove_path(folder_ / runs_name);
  for (const std::string& name : output_names()) remove_path(folder_ / name);
  replacement_->write_to(folder_ / record_folder);
  replace_file(folder_ / runs_name, dump({{"tune_format_version", state_format_version}}) + '\n');
  replacement_.reset();
}

void StateFolder::add_run(const std::string& name, const RunOutcome& outcome) {
  lock_.confirm();
  begin_afresh();
  const Json row = Json::parse(outcome_to_json(outcome));
  append_to_file(folder_ / runs_name, dump({{"name", name}, {"outcome", row}}) + '\n');
}

void StateFolder::write_outputs(const Outputs& outputs) {
  lock_.confirm();
  begin_afresh();
  for (const std::string& name : output_names()) {
    if (!outputs.contains(name)) remove_path(folder_ / name);
  }
  for (const auto& [name, content] : outputs) replace_file(folder_ / name, content);
}

std::map<std::string, RunOutcome> parse_saved_runs(const std::string& lines) {
  std::map<std::string, RunOutcome> runs;
  std::istringstream stream{lines};
  std::size_t number = 1;
  for (std::string line; std::getline(stream, line);) {
    ++number;
    if (boost::trim_copy(line).empty()) continue;
    try {
      const JsonMember run = JsonMember::parse(line);
      runs[run.at("name").text()] = outcome_from_json(run.at("outcome"));
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  return runs;
}

}  // namespace pollab::tune
