// OTF2 archives, as Score-P writes them.
#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/mpi/replay/otf2/rank_reader.hpp"

namespace pollab::trace {
namespace {

namespace fs = std::filesystem;

class Otf2Source final : public Source {
 public:
  explicit Otf2Source(const fs::path& anchor) : anchor_(anchor), archive_(anchor) {
    const otf2::Definitions& defined = archive_.definitions;
    if (defined.ranks.empty() || std::ssize(defined.ranks) > most_ranks)
      throw InputError{"the archive defines no MPI ranks, or more than 1,048,576"};
    ranks = static_cast<std::int32_t>(defined.ranks.size());
    for (const auto& [location, described] : defined.locations)
      threads_.emplace(described.group, location);

    for (const fs::directory_entry& entry :
         fs::directory_iterator{fs::path{anchor}.replace_extension()}) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    files.insert(files.begin(), {anchor, fs::path{anchor}.replace_extension(".def")});
    notes.insert(
        "an OTF2 archive does not say which receives had wildcards, so all are replayed with "
        "their sources named, which favours targeted polling; pollab record keeps wildcards");
  }

  void read_rank(std::int32_t rank, const EventSink& sink) override {
    const std::uint64_t location = archive_.definitions.ranks[static_cast<std::size_t>(rank)];
    check_other_threads(rank, location);
    otf2::RankReader reader{
        *this, archive_.definitions, rank,
        sink, [this]() -> auto& {return irregular_ ? *irregular_ : irregular_.emplace(anchor_);
  }
};
archive_.read(location, rank, [&](const otf2::Record& record) { reader.take(record); });
reader.finish();
}  // namespace

private:
void check_other_threads(std::int32_t rank, std::uint64_t location) {
  using Type = otf2::Record::Type;
  auto [thread, end] = threads_.equal_range(archive_.definitions.locations[location].group);
  for (; thread != end; ++thread) {
    const std::vector<std::uint64_t>& of_ranks = archive_.definitions.ranks;
    if (archive_.definitions.locations[thread->second].records == 0 || thread->second == location ||
        std::ranges::count(of_ranks, thread->second) > 0)
      continue;
    archive_.read(thread->second, rank, [&](const otf2::Record& record) {
      if (record.type >= Type::send && record.type <= Type::making)
        Place{rank, record.position}.refuse(cannot_replay("the MPI calls of a second thread"));
    });
  }
}

fs::path anchor_;
otf2::Archive archive_;
/// The locations of each process.
std::multimap<std::uint64_t, std::uint64_t> threads_;
std::optional<otf2::IrregularTotals> irregular_;
};  // namespace pollab::trace

}  // namespace

std::unique_ptr<Source> open_otf2(const fs::path& anchor) {
  return std::make_unique<Otf2Source>(anchor);
}

}  // namespace pollab::trace
