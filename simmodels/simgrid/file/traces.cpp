#include "pollab/simmodels/simgrid/file/traces.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <map>
#include <optional>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"
#include "pollab/simmodels/simgrid/file/quantities.hpp"

namespace pollab::sim {
namespace {

namespace fs = std::filesystem;

/// Below the platform file's folder, wherever the name points.
fs::path place_of_copy(const fs::path& written) {
  fs::path place = written.is_absolute() ? "_root" : "";
  for (const fs::path& part : written.lexically_normal().relative_path()) {
    place /= part == ".." ? "_parent" : part;
  }
  return place;
}

/// Looks beside the platform file first, so that a saved folder uses its own copies.
std::optional<fs::path> locate(const XmlFile& file, const fs::path& written) {
  const fs::path folder = file.path().parent_path();
  std::vector<fs::path> places{folder / place_of_copy(written), folder / written, written};
  for (const pugi::xml_node config : file.root().children("config")) {
    const fs::path extra = config.find_child_by_attribute("id", "path").attribute("value").value();
    places.insert(places.end(), {folder / extra / written, extra / written});
  }
  for (const fs::path& place : places) {
    if (std::error_code unreadable; fs::is_regular_file(place, unreadable)) return place;
  }
  return std::nullopt;
}

/// Reads what SimGrid calls a profile: lines of seconds and a value, and how they repeat.
class ChangeReader {
 public:
  ChangeReader(std::string file_name, std::size_t first_line, double factor)
      : file_name_(std::move(file_name)), line_(first_line - 1), factor_(factor) {}

  VaryingBandwidth read(std::string text, double period_seconds) {
    if (period_seconds > 0) bandwidth_.period = time_of(period_seconds);
    boost::erase_first(text, "\xEF\xBB\xBF");
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) {
      ++line_;
      boost::trim(line);
      if (!line.empty() && line[0] != '#' && line[0] != '%') read_line(line);
    }
    if (bandwidth_.changes.empty()) refuse("there is no line of a time and a bandwidth; add one");
    const Picoseconds last = bandwidth_.changes.back().time;
    if (loop_after_) bandwidth_.period = last + *loop_after_;
    if (bandwidth_.period > Picoseconds{0} &&
        bandwidth_.period < std::max<Picoseconds>(last, std::chrono::microseconds{1})) {
      refuse("make the period at least 1e-6 seconds, and no less than the last time");
    }
    return bandwidth_;
  }

 private:
  void read_line(const std::string& line) {
    if (line.starts_with("STOCHASTIC")) {
      refuse("STOCHASTIC bandwidths are not modelled; list the times and the values");
    }
    std::vector<std::string> words;
    boost::split(words, line, boost::is_space(), boost::token_compress_on);
    if (words.size() > 2 && words[2].starts_with('#')) words.resize(2);
    const double value = number_of(words.size() == 2 ? words[1] : "");
    if (words[0] == "PERIODICITY") {
      if (value > 0) bandwidth_.period = time_of(value);
    } else if (words[0] == "LOOPAFTER") {
      loop_after_ = time_of(value);
    } else {
      add_change(time_of(number_of(words[0])), value * factor_);
    }
  }

  void add_change(Picoseconds time, double bytes_per_second) {
    if (!bandwidth_.changes.empty() && time < bandwidth_.changes.back().time) {
      refuse("this time is before the one above; put the lines in order");
    }
    if (!(bytes_per_second >= least_bytes_per_second &&
          bytes_per_second <= most_bytes_per_second)) {
      refuse("give a bandwidth from 1e3 to 1e18 bytes a second");
    }
    bandwidth_.changes.push_back({time, bytes_per_second});
  }

  [[nodiscard]] double number_of(const std::string& word) const {
    double number = 0;
    if (boost::conversion::try_lexical_convert(word, number)) return number;
    refuse("write seconds and then bytes a second, without units, as in \"0.5 1.25e9\"");
  }

  [[nodiscard]] Picoseconds time_of(double seconds) const {
    if (!(seconds >= 0 && seconds <= 1e6)) refuse("give a time from 0 to 1e6 seconds");
    return Picoseconds{std::llround(seconds * 1e12)};
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_name_, std::max<std::size_t>(line_, 1), cause));
  }

  std::string file_name_;
  std::size_t line_;
  double factor_;
  VaryingBandwidth bandwidth_;
  std::optional<Picoseconds> loop_after_;
};

VaryingBandwidth read_named_changes(const XmlFile& file, pugi::xml_node element,
                                    const char* attribute, double factor) {
  const std::optional<fs::path> path = locate(file, element.attribute(attribute).value());
  if (!path) file.refuse(element, attribute, "there is no such file beside this one");
  return ChangeReader{path->string(), 1, factor}.read(read_input(*path, platform_input),
                                                      element.attribute("periodicity").as_double());
}

VaryingBandwidth read_trace(const XmlFile& file, pugi::xml_node trace, double factor) {
  if (*trace.attribute("file").value() != '\0') {
    return read_named_changes(file, trace, "file", factor);
  }
  // Comments part the text.
  std::string text;
  for (const pugi::xml_node part : trace) text += part.value();
  return ChangeReader{file.path().string(), file.line_of(trace), factor}.read(
      text, trace.attribute("periodicity").as_double());
}

}  // namespace

std::vector<NamedFile> find_named_files(const XmlFile& file) {
  std::map<fs::path, fs::path> sources;
  for (const pugi::xml_node element : file.elements()) {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      if (!std::string_view{attribute.name()}.ends_with("file")) continue;
      if (const std::optional<fs::path> source = locate(file, attribute.value())) {
        sources.emplace(place_of_copy(attribute.value()), *source);
      }
    }
  }
  std::vector<NamedFile> files;
  for (const auto& [place, source] : sources) files.push_back({source, place});
  return files;
}

std::vector<VaryingLink> read_varying_links(const XmlFile& file, double factor) {
  std::map<std::string_view, pugi::xml_node> traces;
  for (const pugi::xml_node element : file.elements()) {
    if (element.name() == std::string_view{"trace"} &&
        !traces.emplace(element.attribute("id").value(), element).second) {
      file.refuse(element, "id", "another <trace> has this id; rename one");
    }
  }
  std::vector<VaryingLink> links;
  for (const pugi::xml_node element : file.elements()) {
    if (*element.attribute("bandwidth_file").value() != '\0') {
      links.push_back({element.attribute("id").value(), file.line_of(element),
                       read_named_changes(file, element, "bandwidth_file", factor)});
    } else if (element.attribute("kind").value() == std::string_view{"BANDWIDTH"}) {
      const auto trace = traces.find(element.attribute("trace").value());
      if (trace == traces.end()) file.refuse(element, "trace", "no <trace> has this id");
      links.push_back({element.attribute("element").value(), file.line_of(element),
                       read_trace(file, trace->second, factor)});
    }
  }
  return links;
}

}  // namespace pollab::sim
