// Reading a key whose value is a list of words.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/errors.hpp"

namespace pollab::device {

/// Commas or spaces part them.
[[nodiscard]] inline std::vector<std::string> words_in(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream{text};
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// The row with that `name`. `what` says what a row is, for the InputError.
template <class Table>
[[nodiscard]] const auto& row_named(const Table& table, std::string_view name,
                                    std::string_view what) {
  std::vector<std::string_view> names;
  for (const auto& row : table) {
    if (row.name == name) return row;
    names.push_back(row.name);
  }
  throw InputError{
      fmt::format("there is no {} \"{}\"; choose among {}", what, name, fmt::join(names, ", "))};
}

}  // namespace pollab::device
