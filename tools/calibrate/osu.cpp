#include "pollab/tools/calibrate/osu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>

#include "pollab/engine/errors.hpp"

namespace pollab::calibration {
namespace {

constexpr std::uint64_t max_osu_pairs = 512;
constexpr std::uint64_t max_osu_window = 1024;

/// Titles and headings are compared in the form that `squeeze` gives them.
struct OsuFormat {
  std::string_view program;
  std::string_view title;
  std::string_view heading;
};

constexpr std::array<OsuFormat, 3> osu_formats{{
    {"osu_latency", "latencytest", "latency(us)"},
    {"osu_bw", "bandwidthtest", "bandwidth(mb/s)"},
    {"osu_mbw_mr", "multiplebandwidth/messageratetest", "mb/s"},
}};

struct LogLine {
  std::size_t number = 0;
  std::string text;
};

/// What one run printed, with whatever the job printed until the next.
struct Section {
  LogLine first;
  /// Empty if the title was cut off.
  std::string title;
  std::string heading;
  std::vector<LogLine> comments;
  std::vector<LogLine> body;
};

std::string squeeze(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  boost::to_lower(text);
  return text;
}

template <class Number>
std::optional<Number> number_from(std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_space(), boost::token_compress_on);
  return words;
}

bool begins_with_size(const LogLine& line) {
  const std::vector<std::string> words = words_in(line.text);
  return words.size() > 1 && number_from<std::uint64_t>(words[0]).has_value();
}

std::vector<LogLine> lines_in(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  std::vector<std::string> pieces;
  boost::split(pieces, text, boost::is_any_of("\r\n"));
  std::vector<LogLine> lines;
  for (const std::string& piece : pieces)
    lines.push_back({lines.size() + 1, boost::trim_copy(piece)});
  return lines;
}

/// It ends in "Test", and perhaps a version.
bool is_osu_title(const std::string& comment) {
  const std::string name = boost::trim_right_copy_if(comment, boost::is_any_of("v0123456789.-"));
  return name.starts_with("#osu") && (name.ends_with("test") || boost::contains(comment, "testv"));
}

std::vector<Section> sections_in(std::string_view text) {
  std::vector<Section> sections;
  // Launchers can put the rank before every line, as in "0: " or "[1,0]<stdout>:".
  std::string label;
  for (LogLine& line : lines_in(std::string(text))) {
    const std::size_t mark = std::min(line.text.find('#'), line.text.size());
    const std::string comment = squeeze(line.text.substr(mark));
    const bool is_title = is_osu_title(comment);
    const bool is_heading =
        comment.starts_with("#size") && comment.find_first_of("(/") != std::string::npos;
    if (is_title || is_heading) label = line.text.substr(0, mark);
    if (line.text.starts_with(label)) line.text = boost::trim_copy(line.text.substr(label.size()));

    const bool may_open_table =
        is_heading || comment.starts_with("#datatype") || comment.starts_with("#[pairs:");
    if (is_title) {
      sections.push_back({.first = line, .title = comment.substr(1)});
    } else if (may_open_table && sections.empty()) {
      sections.push_back({.first = line});
    } else if (may_open_table && std::ranges::any_of(sections.back().body, begins_with_size)) {
      // A run over several datatypes prints its title once.
      const Section& last = sections.back();
      const bool same_run = comment.starts_with("#datatype");
      sections.push_back({.first = line,
                          .title = same_run ? last.title : "",
                          .heading = same_run ? last.heading : ""});
    }
    if (sections.empty()) continue;

    Section& section = sections.back();
    if (is_heading) {
      section.heading =
          boost::erase_first_copy(comment.substr(std::string_view{"#size"}.size()), "avg");
    } else if (line.text.starts_with('#')) {
      section.comments.push_back({line.number, comment});
    } else if (!section.heading.empty()) {
      section.body.push_back(line);
    }
  }
  return sections;
}

/// Some job scripts, and some versions of OSU, print it twice.
bool is_repeated_title(const std::vector<Section>& sections, const Section& section) {
  return section.heading.empty() && &section != &sections.back() &&
         (&section + 1)->title == section.title;
}

class OsuReader {
 public:
  OsuReader(OsuBenchmark benchmark, std::string path)
      : benchmark_(benchmark),
        format_(osu_formats.at(static_cast<std::size_t>(benchmark))),
        path_(std::move(path)) {}

  OsuImport read(const std::vector<Section>& sections) {
    std::vector<std::pair<Rank, std::size_t>> seen;
    for (const Section& section : sections) {
      if (!is_wanted(section) || is_repeated_title(sections, section)) continue;
      const Observation model = describe(section);
      for (const auto& [ranks, line] : seen) {
        if (ranks != model.setup.ranks) continue;
        fail(section.first,
             fmt::format("a second {} table, after the one at line {}; keep only the run to fit",
                         format_.program, line));
      }
      seen.emplace_back(model.setup.ranks, section.first.number);
      read_rows(section, model);
    }
    if (seen.empty()) refuse(sections);
    return std::move(import_);
  }

 private:
  [[noreturn]] void fail(const LogLine& line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", path_, line.number, cause));
  }

  [[noreturn]] void refuse(const std::vector<Section>& sections) const {
    if (sections.empty()) {
      throw InputError(fmt::format(
          R"({}: no OSU table found; give the output of {}, with its "# OSU" and "# Size" lines)",
          path_, format_.program));
    }
    fail(sections.front().first, fmt::format(R"("{}" is not the output of {})",
                                             sections.front().first.text, format_.program));
  }

  [[nodiscard]] bool is_wanted(const Section& section) const {
    if (section.title.empty()) return section.heading.starts_with(format_.heading);
    return std::ranges::any_of(
        std::array{"", "-cuda", "-rocm", "-openacc"}, [&](const char* build) {
          return section.title.starts_with(fmt::format("osumpi{}{}", build, format_.title));
        });
  }

  /// What all the rows of a table have in common.
  Observation describe(const Section& section) {
    Observation model{
        .series =
            fmt::format("{} {}", std::filesystem::path(path_).filename().string(), format_.program),
        .benchmark =
            benchmark_ == OsuBenchmark::latency ? Benchmark::latency : Benchmark::bandwidth};
    if (benchmark_ == OsuBenchmark::mbw_mr) read_pairs(section, model);
    for (const LogLine& comment : section.comments) {
      if (boost::contains(comment.text, "bufferondevice") ||
          boost::contains(comment.text, "bufferonmanaged")) {
        fail(comment, "the buffers were on an accelerator, which is not modelled; run with H H");
      }
    }
    if (!section.heading.starts_with(format_.heading)) {
      fail(section.first,
           fmt::format(R"(no "# Size" heading whose next column is {}; did the run finish?)",
                       format_.heading));
    }
    if (boost::contains(section.heading, "transmitsize")) {
      fail(section.first, "the run used derived datatypes, which are not modelled; run without -D");
    }
    if (section.title.empty()) {
      import_.notes.push_back(fmt::format("{}:{}: the table has no title; taking it to be {}",
                                          path_, section.first.number, format_.program));
    }
    return model;
  }

  void read_pairs(const Section& section, Observation& model) const {
    for (const LogLine& comment : section.comments) {
      std::vector<std::string> parts;
      boost::split(parts, comment.text, boost::is_any_of("[]:"), boost::token_compress_on);
      if (parts.size() < 5 || parts[1] != "pairs") continue;
      const std::uint64_t pairs = number_from<std::uint64_t>(parts[2]).value_or(0);
      const std::uint64_t window = number_from<std::uint64_t>(parts[4]).value_or(0);
      if (pairs < 1 || pairs > max_osu_pairs || window < 1 || window > max_osu_window) {
        fail(comment,
             fmt::format(
                 "run on two nodes with 1 to {} pairs, and one window size (no -V) of at most {}",
                 max_osu_pairs, max_osu_window));
      }
      model.setup.ranks_per_node = static_cast<Rank>(pairs);
      model.setup.ranks = 2 * model.setup.ranks_per_node;
      model.window = static_cast<std::uint32_t>(window);
      return;
    }
    fail(section.first, R"(the number of pairs is unknown; keep the "# [ pairs: N ]" line)");
  }

  void read_rows(const Section& section, Observation row) {
    const std::size_t rows_before = import_.observations.size();
    std::optional<std::uint64_t> last_bytes;
    std::size_t columns = 0;
    for (const LogLine& line : section.body) {
      const std::optional<std::pair<std::uint64_t, double>> read = read_row(line, last_bytes);
      if (!read) continue;
      const std::size_t own_columns = words_in(line.text).size();
      if (!last_bytes) columns = own_columns;
      if (own_columns != columns) {
        import_.notes.push_back(fmt::format(
            "{}:{}: left out, since its columns are not those of the table", path_, line.number));
        continue;
      }
      std::tie(row.bytes, row.measured) = *read;
      last_bytes = row.bytes;
      if (row.bytes > max_osu_message_bytes || row.measured == 0) {
        import_.notes.push_back(fmt::format(
            "{}:{}: left out, since {}", path_, line.number,
            row.measured == 0 ? "it was rounded to zero" : "sizes above 4 MiB are not fitted"));
      } else {
        import_.observations.push_back(row);
      }
    }
    if (import_.observations.size() == rows_before) {
      fail(section.first, "the table has no rows up to 4 MiB; did the run finish?");
    }
  }

  /// Nothing for a line of the job's own, such as "2 nodes" or a date.
  [[nodiscard]] std::optional<std::pair<std::uint64_t, double>> read_row(
      const LogLine& line, std::optional<std::uint64_t> last_bytes) const {
    if (!begins_with_size(line)) return std::nullopt;
    const std::vector<std::string> words = words_in(line.text);
    const std::uint64_t bytes = number_from<std::uint64_t>(words[0]).value_or(0);
    const std::optional<double> value = number_from<double>(words[1]);

    const bool rising = !last_bytes || bytes > *last_bytes;
    const bool is_due =
        rising && (bytes == 0 || std::has_single_bit(bytes) || bytes == 2 * last_bytes.value_or(0));
    const bool only_figures =
        std::all_of(words.begin() + 1, words.end(), [](const std::string& word) {
          return number_from<double>(word) || word == "Pass" || word == "Fail";
        });
    const bool has_shape = only_figures && boost::contains(words[1], ".");
    // A decimal comma, or another process's message in mid-line, spoils a row that is still a row.
    const std::size_t digits = words[1].find_first_not_of("0123456789");
    const bool is_spoilt =
        digits > 0 && digits != std::string::npos && boost::is_any_of(".,")(words[1][digits]);
    if (!has_shape && !(is_due && (value || is_spoilt))) return std::nullopt;

    if (!rising) {
      fail(line, fmt::format("size {} follows {}, so two runs are mixed; keep only the run to fit",
                             bytes, *last_bytes));
    }
    if (!value || !std::isfinite(*value) || *value < 0) {
      fail(
          line,
          fmt::format(
              R"("{}" is not a measurement; write it as OSU does, such as 1234.56, or remove the line)",
              words[1]));
    }
    if (std::ranges::count(words, "Fail") > 0) fail(line, "the run failed its own validation");
    return std::pair{bytes, *value};
  }

  OsuBenchmark benchmark_;
  OsuFormat format_;
  std::string path_;
  OsuImport import_;
};

}  // namespace

OsuImport parse_osu(std::string_view text, OsuBenchmark benchmark, const std::string& path) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{}: this is not plain text; save it as UTF-8", path));
  }
  return OsuReader(benchmark, path).read(sections_in(text));
}

}  // namespace pollab::calibration
