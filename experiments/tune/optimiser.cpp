#include "pollab/experiments/tune/optimiser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/slurm/shell.hpp"

namespace pollab::tune {
namespace {

/// Its work grows with the square of this.
constexpr std::size_t most_observations = 100;

std::string ask_optimiser(std::vector<std::string> words) {
  const std::string program =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../lib/pollab/optimiser")
          .lexically_normal();
  words.insert(words.begin(), program);
  std::string answer;
  std::FILE* output = popen(shell_line(words).c_str(), "r");
  for (int letter = 0; output != nullptr && (letter = std::fgetc(output)) != EOF;)
    answer += static_cast<char>(letter);
  if (output == nullptr || pclose(output) != 0)
    throw InputError("cannot run " + program + "; install pollab again, then --resume");
  return answer;
}

}  // namespace

bool has_optimiser() {
  return POLLAB_HAS_OPTIMISER;
}

std::vector<Position> propose(const std::vector<std::size_t>& sizes,
                              const std::vector<Position>& ranked, std::size_t count,
                              std::uint32_t seed) {
  std::vector<std::string> words{std::to_string(seed), std::to_string(count),
                                 fmt::to_string(fmt::join(sizes, " "))};
  // Ranks stand in for figures, since one ruinous setting would make every slope look steep.
  const std::size_t shown = std::min(ranked.size(), most_observations);
  for (std::size_t rank = 0; rank < shown; ++rank) {
    words.push_back(fmt::format("{} {}", 1 - static_cast<double>(rank) / static_cast<double>(shown),
                                fmt::join(ranked[rank], " ")));
  }
  std::istringstream answer{ask_optimiser(std::move(words))};
  std::vector<Position> positions(count, Position(sizes.size()));
  for (Position& position : positions) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      answer >> position[axis];
      position[axis] = std::min(position[axis], sizes[axis] - 1);
    }
  }
  return positions;
}

}  // namespace pollab::tune
