#include "pollab/tools/cli/trace_options.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/output_files.hpp"

namespace pollab {
namespace {

constexpr std::size_t most_traces = 64;

std::vector<Rank> parse_rank_list(const std::string& text) {
  const auto rank = [](const std::string& word) {
    return static_cast<Rank>(
        parse_integer_option("--trace-ranks", SettingKind::count, {0, max_ranks - 1}, word));
  };
  std::set<Rank> ranks;
  std::istringstream list{text};
  for (std::string item; std::getline(list, item, ',');) {
    const std::size_t dash = item.find('-');
    const Rank first = rank(item.substr(0, dash));
    const Rank last = dash == std::string::npos ? first : rank(item.substr(dash + 1));
    if (last < first) throw InputError("--trace-ranks: " + item + " runs backwards");
    for (Rank each = first; each <= last; ++each) ranks.insert(each);
  }
  return {ranks.begin(), ranks.end()};
}

}  // namespace

void TraceOptions::declare(OptionList& options) {
  options.insert(
      options.end(),
      {{"--trace", &trace_.path, "Write each simulated run's timeline, for Perfetto", "FILE"},
       {"--trace-ranks", &ranks_, "Trace only these ranks, as in 0,4-7", "LIST"},
       {"--trace-limit", &limit_, "End a trace at this size; 64 MiB unless given", "SIZE"}});
}

void TraceOptions::prepare(const Plan& plan, const std::string& results_folder, Shard shard) {
  if (!is_on()) {
    if (ranks_.empty() && limit_.empty()) return;
    throw InputError("--trace-ranks and --trace-limit need --trace FILE");
  }
  const auto traces = [](const BackendEntry& entry) { return entry.capabilities.traces; };
  if (!traces(*plan.backend())) throw InputError("--trace needs " + backend_options(traces));
  const std::vector<Run> runs = runs_of_shard(plan, shard);
  if (runs.size() > most_traces) {
    throw InputError(
        fmt::format("--trace writes a file for each run, at most {}, and there are {}; "
                    "narrow the sweep with --set and --variant",
                    most_traces, runs.size()));
  }
  trace_.ranks = parse_rank_list(ranks_);
  if (!limit_.empty()) {
    trace_.limit_bytes = static_cast<std::uint64_t>(
        parse_integer_option("--trace-limit", SettingKind::bytes, {1024, 0x1p40}, limit_));
  }
  std::vector<std::filesystem::path> files;
  for (const Run& run : runs) files.emplace_back(path_of(run));
  for (const std::filesystem::path& file : files) {
    check_spares_results("--trace", file, results_folder);
    check_spares_inputs("--trace", file, plan);
  }
  lock_.emplace(files);
  if (plan.runs().size() == 1) return;
  const RunRecord record = make_record(plan);
  for (const Run& run : runs) {
    fmt::print(stderr, "{} traces {}\n", path_of(run),
               describe_row(record, make_row(plan, run, {})));
  }
}

void TraceOptions::apply(const Run& run, Point& point) const {
  if (!is_on()) return;
  point.platform.trace = trace_;
  point.platform.trace.path = path_of(run);
}

std::string TraceOptions::path_of(const Run& run) const {
  std::filesystem::path path = trace_.path;
  if (run.index > 0)
    path.replace_extension(fmt::format(".{}{}", run.index + 1, path.extension().string()));
  return path;
}

}  // namespace pollab
