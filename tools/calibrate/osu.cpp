#include "pollab/tools/calibrate/osu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>

#include "pollab/engine/errors.hpp"
#include "pollab/tools/calibrate/osu_log.hpp"
#include "pollab/tools/calibrate/outliers.hpp"

namespace pollab::calibration {
namespace {

constexpr std::uint64_t max_osu_pairs = 512;
constexpr std::uint64_t max_osu_window = 1024;
/// A table has about 23. Each row is simulated, and the search for outliers is quadratic.
constexpr std::size_t max_osu_rows = 2000;
/// A change of protocol can make a longer message quicker, but hardly by this much.
constexpr double osu_outlier_factor = 2;

/// The title and the heading are in the form that a Section has them.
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

/// Some job scripts, and some versions of OSU, print it twice.
bool is_repeated_title(const std::vector<Section>& sections, const Section& section) {
  return section.heading.empty() && &section != &sections.back() &&
         (&section + 1)->title == section.title;
}

/// OSU prints every figure of a table to the same width and the same decimal place.
bool is_cut_short(const LogLine& row, const LogLine& above) {
  const auto decimals = [](const LogLine& line) {
    const std::string figure = words_in(line.text)[1];
    return figure.size() - std::min(figure.find('.'), figure.size());
  };
  return row.unfinished && row.text.size() < above.text.size() && decimals(row) < decimals(above);
}

/// The commonest number among the lines that may be rows. Of two such, the one that came first.
std::size_t columns_of(const Section& section) {
  std::map<std::size_t, int> rows_by_columns;
  std::size_t commonest = 0;
  for (const LogLine& line : section.body) {
    const std::vector<std::string> words = words_in(line.text);
    if (!begins_with_size(line) || !number_from<double>(words[1])) continue;
    // Short lines of the job's own, such as "2 128", have no decimal point.
    const int rows = rows_by_columns[words.size()] += boost::contains(words[1], ".") ? 100 : 1;
    if (rows > rows_by_columns[commonest]) commonest = words.size();
  }
  return commonest;
}

/// As a spreadsheet writes one: "1,024" or "1024.00".
bool is_respelt_size(std::string word) {
  if (word.ends_with(".0") || word.ends_with(".00")) word.erase(word.rfind('.'));
  std::erase_if(word, boost::is_any_of(",.'"));
  return !word.starts_with('0') &&
         std::has_single_bit(number_from<std::uint64_t>(word).value_or(0));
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

  void leave_out(const LogLine& line, std::string_view cause) {
    import_.notes.push_back(fmt::format("{}:{}: left out, since {}", path_, line.number, cause));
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
        std::array{"", "-cuda", "-cudamanaged", "-managed", "-rocm", "-openacc", "-sycl"},
        [&](const char* build) {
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
    check_buffers(section);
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

  /// Later versions do not say where the buffers were, but their titles name the accelerator only
  /// if the run was told to use one.
  void check_buffers(const Section& section) const {
    bool on_the_host = !section.title.starts_with("osumpi-");
    for (const LogLine& comment : section.comments) {
      if (boost::contains(comment.text, "bufferondevice") ||
          boost::contains(comment.text, "bufferonmanaged")) {
        fail(comment, "the buffers were on an accelerator, which is not modelled; run with H H");
      }
      on_the_host = on_the_host || boost::contains(comment.text, "bufferonhost");
    }
    if (on_the_host) return;
    fail(section.first,
         "the title says that the run used an accelerator, which is not modelled; run with H H and "
         "without -d");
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
    const std::size_t columns = columns_of(section);
    Observations table;
    std::optional<std::uint64_t> last_bytes;
    const LogLine* last_line = nullptr;
    for (const LogLine& line : section.body) {
      check_stray_line(line);
      const std::optional<std::pair<std::uint64_t, double>> read = read_row(line, last_bytes);
      if (!read) continue;
      if (++rows_ > max_osu_rows) {
        fail(line, fmt::format("the log has more than {} rows, which is the limit; keep only the "
                               "sizes that OSU prints by default",
                               max_osu_rows));
      }
      if (last_line != nullptr && is_cut_short(line, *last_line)) {
        leave_out(line, "the file ends in the middle of it");
        continue;
      }
      if (words_in(line.text).size() != columns) {
        leave_out(line, "its columns are not those of the table");
        continue;
      }
      std::tie(row.bytes, row.measured) = *read;
      row.place = fmt::format("{}:{}", path_, line.number);
      last_bytes = row.bytes;
      last_line = &line;
      if (row.bytes > max_osu_message_bytes) {
        leave_out(line, "sizes above 4 MiB are not fitted");
      } else if (row.measured == 0 || (row.bytes == 0 && row.benchmark == Benchmark::bandwidth)) {
        leave_out(line, "it was rounded to zero");
      } else {
        table.push_back(row);
      }
    }
    if (table.empty())
      fail(section.first, "the table has no rows up to 4 MiB; did the run finish?");

    for (const Observation& outlier : remove_outliers(table, osu_outlier_factor)) {
      import_.notes.push_back(fmt::format(
          "{}: left out as an outlier: {} {} at {} bytes does not go with the sizes around it",
          outlier.place, outlier.measured, unit_of(outlier.benchmark), outlier.bytes));
    }
    import_.observations.insert(import_.observations.end(), table.begin(), table.end());
  }

  /// For what `read_row` would take to be a line of the job's own.
  void check_stray_line(const LogLine& line) const {
    if (boost::contains(line.text, "DATA VALIDATION ERROR"))
      fail(line, "the run failed its own validation");
    const std::vector<std::string> words = words_in(line.text);
    if (words.size() < 2 || begins_with_size(line) || !is_respelt_size(words[0])) return;
    if (!boost::all(words[1], boost::is_any_of("0123456789.,'"))) return;
    fail(line, fmt::format(R"("{}" is not a size; write it as OSU does, such as 1024)", words[0]));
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
    // With -m, the sizes need not be powers of two.
    const bool has_comma = is_spoilt && boost::all(words[1], boost::is_any_of("0123456789,"));
    if (!has_shape && !(is_due && (value || is_spoilt)) && !(!last_bytes && has_comma))
      return std::nullopt;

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
  std::size_t rows_ = 0;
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
