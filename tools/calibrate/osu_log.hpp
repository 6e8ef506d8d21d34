// Finds what the OSU micro-benchmarks printed among the other lines of a job's log.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pollab::calibration {

struct LogLine {
  std::size_t number = 0;
  std::string text;
  /// The file ends in it, with no line break.
  bool unfinished = false;
};

/// What one run printed, with whatever the job printed until the next. The title, the heading and
/// the comments are in lower case, without spaces.
struct Section {
  LogLine first;
  /// Empty if the title was cut off.
  std::string title;
  std::string heading;
  std::vector<LogLine> comments;
  std::vector<LogLine> body;
};

[[nodiscard]] std::vector<Section> sections_in(std::string_view text);

[[nodiscard]] std::vector<std::string> words_in(const std::string& text);
[[nodiscard]] bool begins_with_size(const LogLine& line);

template <class Number>
std::optional<Number> number_from(std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

}  // namespace pollab::calibration
