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
    const std::size_t count = folders_.empty() ? 0 : merged_.record.shard.count;
    for (std::size_t number = 1; number <= count; ++number) {
      if (!folders_.contains(number))
        problems_.push_back(fmt::format("shard {}/{} is missing", number, count));
    }
    if (!problems_.empty())
      throw InputError(fmt::format("cannot merge:\n  {}", fmt::join(problems_, "\n  ")));
    std::sort(merged_.rows.begin(), merged_.rows.end(),
              [](const Row& left, const Row& right) { return left.run.index < right.run.index; });
    merged_.record.shard = {};
    merged_.record.shard_runs = merged_.record.total_runs;
    return merged_;
  }

 private:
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
      throw InputError(
          fmt::format("{} is mismatched with {}: {}", folder, first_folder_, mismatch));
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
