#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/matrix/formats.hpp"

namespace pollab::workloads {
namespace {

constexpr std::array<std::string_view, 4> column_names{"source", "destination", "messages",
                                                       "bytes"};

/// Trimmed, and in lower case.
std::vector<std::string> cells_of(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> syntax{"", std::string{separator}, "\""};
  std::vector<std::string> cells;
  for (std::string cell : boost::tokenizer{line, syntax}) {
    for (const char* unbroken_space : {"\xC2\xA0", "\xE2\x80\xAF"})
      boost::replace_all(cell, unbroken_space, " ");
    cells.push_back(boost::to_lower_copy(boost::trim_copy(cell)));
  }
  return cells;
}

/// As in 1,048,576 or 1 048 576.
bool is_grouped_by(char mark, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[at] == mark) != ((text.size() - at) % 4 == 0)) return false;
  }
  return text.size() > 4 && text[0] != '0' && text[0] != mark;
}

/// Also as a spreadsheet shows one: 1,024 or 1024.00 or 1E+06.
std::optional<std::uint64_t> whole_number_in(std::string text) {
  for (const char mark : {',', '.', ' ', '\''}) {
    if (is_grouped_by(mark, text)) std::erase(text, mark);
  }
  std::ranges::replace(text, ',', '.');
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end || !(number >= 0 && number <= 0x1p53) ||
      number != std::floor(number))
    return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

}  // namespace

std::optional<CsvRows> CsvRows::under(const std::string& line) {
  if (!boost::icontains(line, "destination")) return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    CsvRows rows;
    rows.separator_ = separator;
    const std::vector<std::string>& header = rows.header_ = cells_of(line, separator);
    const auto count = [&](std::string_view name) { return std::ranges::count(header, name); };
    if (!std::ranges::all_of(column_names, count)) continue;
    for (std::size_t column = 0; column < column_names.size(); ++column) {
      const std::string_view name = column_names[column];
      if (count(name) > 1) throw InputError{fmt::format("two columns are called {}", name)};
      rows.places_[column] =
          static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
    }
    return rows;
  }
  return std::nullopt;
}

void CsvRows::read(const std::string& line, Matrix& matrix) const {
  std::vector<std::string> cells = cells_of(line, separator_);
  // Without the space it may be a spreadsheet's error, such as #REF!.
  if (cells == header_ || line.starts_with("# ")) return;
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (cells.empty()) return;
  if (cells.size() > header_.size()) {
    throw InputError{fmt::format(
        "this row has {} cells, and the header {}; write numbers without thousands separators",
        cells.size(), header_.size())};
  }
  cells.resize(header_.size());
  const std::uint64_t source = number_in(cells, 0);
  std::array<std::uint64_t, 3> rest{};
  try {
    rest = {number_in(cells, 1), number_in(cells, 2), number_in(cells, 3)};
  } catch (const InputError& error) {
    throw InputError{fmt::format("rank {}: {}", source, error.what())};
  }
  matrix.add(source, rest[0], rest[1], rest[2]);
}

std::uint64_t CsvRows::number_in(const std::vector<std::string>& cells, std::size_t column) const {
  const std::string_view name = column_names[column];
  const std::string& cell = cells[places_[column]];
  if (cell.empty())
    throw InputError{fmt::format("{}: the cell is empty; is the file cut short?", name)};

  // Where commas part the cells, the decimal mark is a point. Elsewhere it may be either.
  const bool has_one_mark = cell.size() < 8;
  const bool may_be_decimal =
      separator_ == ','
          ? is_grouped_by('.', cell)
          : cell.ends_with("000") && (is_grouped_by('.', cell) || is_grouped_by(',', cell));
  if (has_one_mark && may_be_decimal) {
    throw InputError{
        fmt::format("{}: the mark in {} could be a decimal point or part thousands; write the "
                    "number without it",
                    name, cell)};
  }
  if (const std::optional<std::uint64_t> number = whole_number_in(cell)) return *number;
  throw InputError{
      fmt::format("{}: expected a whole number from 0 up, not {:?}", name, cell.substr(0, 40))};
}

}  // namespace pollab::workloads
