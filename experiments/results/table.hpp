// Rows of named values, and the three forms that they print in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pollab {

struct Field {
  enum class Kind : std::uint8_t { missing, text, number, flag };

  std::string name;
  Kind kind = Kind::missing;
  std::string text;
};

[[nodiscard]] Field text_field(std::string name, std::string_view text);
[[nodiscard]] Field flag_field(std::string name, bool flag);
[[nodiscard]] Field count_field(std::string name, std::uint64_t count);
/// Missing if the number is absent or not finite.
[[nodiscard]] Field real_field(std::string name, std::optional<double> number, int decimals);

using Line = std::vector<Field>;

/// Every line has the same fields, in the same order.
using Table = std::vector<Line>;
using NamedTable = std::pair<std::string, Table>;

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
[[nodiscard]] std::string format_csv(const Table& table);
/// An array with an object for each line.
[[nodiscard]] std::string format_json(const Table& table);
/// An object with such an array under each name.
[[nodiscard]] std::string format_json(const std::vector<NamedTable>& tables);
/// The first column is set as code.
[[nodiscard]] std::string format_markdown(const Table& table);
/// For people. A column with nothing in it is left out.
[[nodiscard]] std::string format_aligned(const Table& table);

}  // namespace pollab
