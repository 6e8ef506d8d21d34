#include "pollab/mpi/replay/prepare/rank_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"

namespace pollab::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t piece_bytes = 4096;
constexpr std::size_t longest_line = 1 << 24;
constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Takes the first word off the text.
std::string_view next_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text = trimmed(text.substr(word.size()));
  return word;
}

std::optional<std::int64_t> whole_number(std::string_view word) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

/// Leaves out empty lines and comments.
void for_each_line(const fs::path& file,
                   const std::function<void(std::int64_t, std::string_view)>& take) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string line;
  std::int64_t number = 0;
  char last_end = '\n';
  const auto end_line = [&] {
    if (++number == 1 && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    const std::string_view text = trimmed(line);
    if (!text.empty() && !text.starts_with('#')) take(number, text);
    line.clear();
  };
  stream_input(file, "trace", [&](std::string_view piece) {
    if (piece.find('\0') != piece.npos || line.size() > longest_line) {
      throw InputError{fmt::format(
          "{} is not a trace that pollab knows: a time-independent one is text in ASCII or UTF-8, "
          "and an OTF2 archive is named by its .otf2 file",
          file.filename().string())};
    }
    for (const char letter : piece) {
      if (letter != '\n' && letter != '\r') {
        line += letter;
        continue;
      }
      const bool follows_return = std::exchange(last_end, letter) == '\r' && line.empty();
      if (letter == '\r' || !follows_return) end_line();
    }
  });
  end_line();
}

/// smpirun lists its files from the folder that it ran in, and they may have been moved since.
std::optional<fs::path> find_listed(const fs::path& list, const fs::path& name) {
  for (auto first = name.begin(); first != name.end(); ++first) {
    fs::path path = list.parent_path();
    for (auto part = first; part != name.end(); ++part) path /= *part;
    if (std::error_code absent; is_regular_file(path, absent)) return path;
  }
  return std::nullopt;
}

}  // namespace

RankLines::RankLines(const fs::path& file) {
  std::set<fs::path> seen;
  for (const fs::path& listed : read_file(file, true)) {
    if (seen.insert(listed).second) read_file(listed, false);
  }
  if (ranks_.empty()) throw InputError{"it holds no events"};
}

std::vector<fs::path> RankLines::read_file(const fs::path& file, bool may_list) {
  std::vector<fs::path> listed;
  for_each_line(file, [&](std::int64_t line, std::string_view text) {
    std::string_view action = text;
    const std::optional<std::int64_t> rank = whole_number(next_word(action));
    if (rank && *rank >= 0 && *rank < most_ranks && listed.empty()) {
      may_list = false;
      return keep(static_cast<std::int32_t>(*rank), line, action);
    }
    const std::optional<fs::path> path = may_list ? find_listed(file, text) : std::nullopt;
    if (!path) {
      throw InputError{fmt::format(
          "line {} of {}: \"{:.100}\" is {}an action that begins with a rank below {}, as \"0 send "
          "1 0 1024\" does",
          line, file.filename().string(), text, may_list ? "neither a file nor " : "not ",
          most_ranks)};
    }
    listed.push_back(*path);
  });
  if (listed.empty()) files_.push_back(file);
  return listed;
}

void RankLines::keep(std::int32_t rank, std::int64_t line, std::string_view action) {
  OfRank& own = entry_of(ranks_, rank);
  fmt::format_to(std::back_inserter(own.pending), "{} {}\n", line, action);
  if (own.pending.size() < piece_bytes) return;
  own.pieces.emplace_back(scratch_.append(own.pending), own.pending.size());
  own.pending.clear();
}

void RankLines::for_each(std::int32_t rank, const std::function<void(const Place&, Words)>& take) {
  Place place{rank};
  std::vector<std::string_view> words;
  const auto take_all = [&](std::string_view lines) {
    while (!lines.empty()) {
      std::string_view line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(line.size() + 1);
      ++place.number;
      place.line = *whole_number(next_word(line));
      if (line.empty()) place.refuse("it has no action, so the trace is truncated");
      for (words.clear(); !line.empty();) words.push_back(next_word(line));
      take(place, words);
    }
  };
  const OfRank& own = entry_of(ranks_, rank);
  std::string piece;
  for (const auto& [offset, size] : own.pieces) {
    piece.resize(size);
    scratch_.read(offset, piece);
    take_all(piece);
  }
  take_all(own.pending);
}

}  // namespace pollab::trace
