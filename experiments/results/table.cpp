#include "pollab/experiments/results/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/json_support.hpp"

namespace pollab {
namespace {

std::string csv_value(const Field& field) {
  if (field.kind != Field::Kind::text) return field.text;
  const bool formula = field.text.find_first_of("=+-@\t\r") == 0;
  std::string text = formula ? "'" + field.text : field.text;
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string json_member(const Field& field) {
  const std::string name = dump(field.name) + ": ";
  if (field.kind == Field::Kind::missing) return name + "null";
  return name + (field.kind == Field::Kind::text ? dump(field.text) : field.text);
}

template <class Show>
std::string join_fields(const Line& line, std::string_view separator, Show show) {
  std::vector<std::string> parts(line.size());
  std::transform(line.begin(), line.end(), parts.begin(), show);
  return fmt::to_string(fmt::join(parts, separator));
}

std::string json_array(const Table& table) {
  std::vector<std::string> objects;
  for (const Line& line : table)
    objects.push_back("\n  {" + join_fields(line, ", ", json_member) + "}");
  return fmt::format("[{}\n]", fmt::join(objects, ","));
}

/// Characters, not bytes: UTF-8's continuation bytes take no room.
std::size_t printed_width(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](unsigned char c) { return c >> 6 != 2; }));
}

/// Adds one column to the header and to each line after it.
void append_column(const Table& table, std::size_t column, std::vector<std::string>& printed) {
  std::size_t width = 0;
  bool numeric = false;
  for (const Line& line : table) {
    width = std::max(width, printed_width(line[column].text));
    numeric |= line[column].kind == Field::Kind::number;
  }
  if (width == 0) return;
  const std::string& name = table.front()[column].name;
  width = std::max(width, printed_width(name));
  for (std::size_t at = 0; at < printed.size(); ++at) {
    const std::string& text = at == 0 ? name : table[at - 1][column].text;
    const std::string padding(width - printed_width(text), ' ');
    printed[at] += (numeric ? padding + text : text + padding) + "  ";
  }
}

}  // namespace

Field text_field(std::string name, std::string_view text) {
  return {std::move(name), Field::Kind::text, std::string(text)};
}

Field flag_field(std::string name, bool flag) {
  return {std::move(name), Field::Kind::flag, flag ? "true" : "false"};
}

Field count_field(std::string name, std::uint64_t count) {
  return {std::move(name), Field::Kind::number, std::to_string(count)};
}

Field real_field(std::string name, std::optional<double> number, int decimals) {
  if (!number || !std::isfinite(*number)) return {.name = std::move(name)};
  return {std::move(name), Field::Kind::number, fmt::format("{:.{}f}", *number, decimals)};
}

std::string format_csv(const Table& table) {
  if (table.empty()) return "";
  std::string csv = join_fields(table.front(), ",", [](const Field& field) { return field.name; });
  for (const Line& line : table) csv += '\n' + join_fields(line, ",", csv_value);
  return csv + '\n';
}

std::string format_json(const Table& table) {
  return json_array(table) + '\n';
}

std::string format_json(const std::vector<NamedTable>& tables) {
  std::vector<std::string> members;
  for (const auto& [name, table] : tables) members.push_back(dump(name) + ": " + json_array(table));
  return fmt::format("{{{}}}\n", fmt::join(members, ",\n"));
}

std::string format_markdown(const Table& table) {
  if (table.empty()) return "";
  const auto row = [](const Line& line, auto show) {
    return "| " + join_fields(line, " | ", show) + " |\n";
  };
  std::string text = row(table.front(), [](const Field& field) { return field.name; }) +
                     row(table.front(), [](const Field&) { return "---"; });
  for (const Line& line : table) {
    text += row(line, [&](const Field& field) {
      return &field == &line.front() ? '`' + field.text + '`' : field.text;
    });
  }
  return text;
}

std::string format_aligned(const Table& table) {
  if (table.empty()) return "";
  std::vector<std::string> printed(table.size() + 1);
  for (std::size_t column = 0; column < table.front().size(); ++column) {
    append_column(table, column, printed);
  }
  std::string text;
  for (const std::string& line : printed)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace pollab
