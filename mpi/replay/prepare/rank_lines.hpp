// The lines of a time-independent trace, sorted by rank on disk. They may be in one file in any
// order, or in files that another lists.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/mpi/replay/prepare/scratch_file.hpp"
#include "pollab/mpi/replay/prepare/source.hpp"

namespace pollab::trace {

class RankLines {
 public:
  /// The action and its arguments.
  using Words = std::span<const std::string_view>;

  /// Throws InputError.
  explicit RankLines(const std::filesystem::path& file);

  [[nodiscard]] std::int32_t ranks() const { return static_cast<std::int32_t>(ranks_.size()); }
  /// Those that hold actions.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  void for_each(std::int32_t rank, const std::function<void(const Place&, Words)>& take);

 private:
  struct OfRank {
    /// Offsets and sizes in the scratch file.
    std::vector<std::pair<std::uint64_t, std::size_t>> pieces;
    std::string pending;
  };

  /// Returns the files that it lists, if it may be a list and is one.
  std::vector<std::filesystem::path> read_file(const std::filesystem::path& file, bool may_list);
  void keep(std::int32_t rank, std::int64_t line, std::string_view action);

  ScratchFile scratch_;
  std::vector<OfRank> ranks_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace pollab::trace
