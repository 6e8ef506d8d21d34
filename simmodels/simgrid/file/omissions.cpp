#include "pollab/simmodels/simgrid/file/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pollab::sim {

void Omissions::add(std::string_view reason, const std::string& name, std::size_t line) {
  constexpr std::size_t most_names = 64;
  auto group = std::ranges::find(groups_, reason, &Group::reason);
  if (group == groups_.end()) group = groups_.insert(group, {.reason = std::string{reason}});
  const auto mention = std::ranges::find(group->mentions, name, &Mention::name);
  if (mention != group->mentions.end()) {
    ++mention->count;
  } else if (group->mentions.size() < most_names) {
    group->mentions.push_back({name, line, 1});
  } else {
    ++group->unnamed;
  }
}

std::vector<std::string> Omissions::notes(const std::string& file_name) const {
  std::vector<std::string> lines;
  for (const Group& group : groups_) {
    const std::size_t line = group.mentions.front().first_line;
    std::vector<std::string> names;
    for (const auto& [name, first_line, count] : group.mentions) {
      names.push_back(fmt::format("{:.80}", name));
      if (first_line != line) names.back() += fmt::format(" on line {}", first_line);
      if (count > 1) names.back() += fmt::format(" (and {} more)", count - 1);
    }
    if (group.unnamed > 0) names.push_back(fmt::format("and {} others", group.unnamed));
    lines.push_back(fmt::format("{}:{}: ignored {}, because {}.", file_name, line,
                                fmt::join(names, ", "), group.reason));
  }
  return lines;
}

}  // namespace pollab::sim
