#include "pollab/tools/calibrate/osu_log.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cstdint>

namespace pollab::calibration {
namespace {

std::string squeeze(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  boost::to_lower(text);
  return text;
}

std::vector<LogLine> lines_in(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  // A table that was copied from a web page has spaces that do not break.
  boost::replace_all(text, "\xC2\xA0", " ");
  std::vector<std::string> pieces;
  boost::split(pieces, text, boost::is_any_of("\r\n"));
  std::vector<LogLine> lines;
  for (const std::string& piece : pieces)
    lines.push_back({lines.size() + 1, boost::trim_copy(piece)});
  lines.back().unfinished = true;
  return lines;
}

/// It ends in "Test", and perhaps a version.
bool is_osu_title(const std::string& comment) {
  const std::string name = boost::trim_right_copy_if(comment, boost::is_any_of("v0123456789.-"));
  return name.starts_with("#osu") && (name.ends_with("test") || boost::contains(comment, "testv"));
}

/// Its digits may differ, as those of a time do.
bool has_label_like(const std::string& text, const std::string& label) {
  return boost::starts_with(text, label, [](unsigned char own, unsigned char model) {
    return own == model || (std::isdigit(own) != 0 && std::isdigit(model) != 0);
  });
}

}  // namespace

std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_space(), boost::token_compress_on);
  return words;
}

bool begins_with_size(const LogLine& line) {
  const std::vector<std::string> words = words_in(line.text);
  return words.size() > 1 && number_from<std::uint64_t>(words[0]).has_value();
}

std::vector<Section> sections_in(std::string_view text) {
  std::vector<Section> sections;
  // Launchers can put the rank before every line, as in "0: " or "[1,0]<stdout>:", or the time.
  std::string label;
  for (LogLine& line : lines_in(std::string(text))) {
    const std::size_t mark = std::min(line.text.find('#'), line.text.size());
    const std::string comment = squeeze(line.text.substr(mark));
    const bool is_title = is_osu_title(comment);
    const bool is_heading =
        comment.starts_with("#size") && comment.find_first_of("(/") != std::string::npos;
    if (is_title || is_heading) label = line.text.substr(0, mark);
    if (has_label_like(line.text, label))
      line.text = boost::trim_copy(line.text.substr(label.size()));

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

}  // namespace pollab::calibration
