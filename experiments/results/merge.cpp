#include "pollab/experiments/results/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"

namespace pollab {
namespace {

class ShardCollector {
 public:
  void add(const std::string& folder) {
    try {
      accept(folder, load_results(folder));
    } catch (const InputError& error) {
      problems_.emplace_back(error.what());
    }
  }

  Results finish() {
    if (!folders_.empty()) note_missing_shards();
    if (!problems_.empty())
      throw InputError(fmt::format("cannot merge:\n  {}", fmt::join(problems_, "\n  ")));
    std::sort(merged_.rows.begin(), merged_.rows.end(),
              [](const Row& left, const Row& right) { return left.run.index < right.run.index; });
    check_each_run_is_there_once();
    merged_.record.shard = {};
    merged_.record.shard_runs = merged_.record.total_runs;
    return merged_;
  }

 private:
  void note_missing_shards() {
    constexpr std::size_t most_named = 20;
    const std::size_t count = merged_.record.shard.count;
    std::size_t missing = 0;
    for (std::size_t number = 1; number <= count; ++number) {
      if (!folders_.contains(number) && ++missing <= most_named)
        problems_.push_back(fmt::format("shard {}/{} is missing", number, count));
    }
    if (missing > most_named)
      problems_.push_back(fmt::format("{} more shards are missing", missing - most_named));
  }

  void check_each_run_is_there_once() const {
    const std::vector<Row>& rows = merged_.rows;
    std::size_t index = 0;
    while (index < rows.size() && rows[index].run.index == index) ++index;
    if (index == rows.size() && index == merged_.record.total_runs) return;
    throw InputError(
        "cannot merge: the shards do not hold each run once, so a shard's run.json or rows.jsonl "
        "has been changed; run that shard again with --force");
  }

  void accept(const std::string& folder, const Results& part) {
    if (folders_.empty()) {
      merged_.record = part.record;
      first_folder_ = folder;
    }
    const Shard shard = part.record.shard;
    std::string mismatch = mismatch_between(merged_.record, part.record);
    if (mismatch.empty() && shard.count != merged_.record.shard.count) {
      mismatch = fmt::format("one is of {} shards and the other of {}", shard.count,
                             merged_.record.shard.count);
    }
    if (!mismatch.empty()) {
      throw InputError(fmt::format(
          "{} is mismatched with {}: {}; run every shard with one pollab and the same inputs",
          folder, first_folder_, mismatch));
    }
    if (!folders_.emplace(shard.number, folder).second) {
      throw InputError(fmt::format("shard {}/{} is doubled, in {} and {}", shard.number,
                                   shard.count, folders_[shard.number], folder));
    }
    if (!part.complete()) {
      throw InputError(
          fmt::format("shard {0}/{1} is unfinished, with {2} of {3} runs; finish it with "
                      "`pollab run {4} --out {4} --resume`",
                      shard.number, shard.count, part.rows.size(), part.record.shard_runs, folder));
    }
    merged_.rows.insert(merged_.rows.end(), part.rows.begin(), part.rows.end());
  }

  Results merged_;
  std::string first_folder_;
  std::map<std::size_t, std::string> folders_;
  std::vector<std::string> problems_;
};

}  // namespace

Results merge_shards(const std::vector<std::string>& folders) {
  ShardCollector collector;
  for (const std::string& folder : folders) collector.add(folder);
  return collector.finish();
}

}  // namespace pollab
