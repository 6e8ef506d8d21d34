// Each rank prints "# POINT TO POINT", a line for each peer, and then two more sections:
//
//     E <tab> 0 <tab> 1 <tab> 500 bytes <tab> 5 msgs sent <tab> how many of each power of two
//
// E marks the program's messages, and I those inside its collectives, if they are counted apart.
// The C lines count the collectives once more, and S and R are one-sided.
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/matrix/formats.hpp"

namespace pollab::workloads {
namespace {

constexpr std::string_view first_heading = "# POINT TO POINT";
constexpr std::string_view last_heading = "# COLLECTIVES";

std::vector<std::string> split_at(const char* marks, const std::string& text) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(marks), boost::token_compress_on);
  return parts;
}

std::optional<std::uint64_t> count_in(std::string_view word) {
  std::uint64_t count = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, count);
  return error == std::errc{} && stop == end ? std::optional{count} : std::nullopt;
}

bool begins_flow(std::string_view line) {
  return line.starts_with("E\t") || line.starts_with("I\t");
}

}  // namespace

bool MonitoringLines::is_one(std::string_view line) {
  return line.starts_with(first_heading) ||
         (begins_flow(line) && line.find("msgs sent") != std::string_view::npos);
}

void MonitoringLines::read(const std::string& line, Matrix& matrix) {
  if (line.starts_with(first_heading)) ++reports_begun_;
  if (line.starts_with(last_heading)) ++reports_ended_;
  const std::vector<std::string> words = split_at(" \t", boost::trim_copy(line));
  const std::string& kind = words.front();
  const std::optional<std::uint64_t> rank = words.size() > 1 ? count_in(words[1]) : std::nullopt;
  if (begins_flow(line) || ((kind == "E" || kind == "I") && rank)) {
    read_flow(words, matrix);
  } else if (kind == "D" && words.size() == 4 && words[1] == "MPI_COMM_WORLD") {
    world_size_ = std::max(world_size_, split_at(",", words[3]).size());
    matrix.add_rank(world_size_ - 1);
  } else if (rank && kind == "A2A") {
    reporting_ranks_.insert(*rank);
  } else if (rank && (kind == "S" || kind == "R") && line.ends_with("msgs sent")) {
    has_one_sided_ = true;
  }
}

void MonitoringLines::read_flow(const std::vector<std::string>& fields, Matrix& matrix) {
  const auto count = [&](std::size_t at) {
    return at < fields.size() ? count_in(fields[at]) : std::nullopt;
  };
  const auto source = count(1);
  const auto destination = count(2);
  const auto bytes = count(3);
  const auto messages = count(5);
  if (!source || !destination || !bytes || !messages || fields.size() < 8 || fields[4] != "bytes" ||
      fields[7] != "sent") {
    throw InputError{fmt::format(
        "{}expected two ranks, \"N bytes\" and \"N msgs sent\"; is the file cut short, or the line "
        "mixed with another rank's?",
        source ? fmt::format("rank {}: ", *source) : "")};
  }
  if (!seen_.insert({fields[0][0], *source, *destination}).second) {
    throw InputError{fmt::format("rank {} to rank {} is listed twice; keep one run's output",
                                 *source, *destination)};
  }
  reporting_ranks_.insert(*source);
  matrix.add(*source, *destination, *messages, *bytes);
  if (fields.size() == 8) return;
  const std::vector<std::string> by_size = split_at(",", fields[8]);
  has_mixed_sizes_ |= std::ranges::count(by_size, "0") + 1 < std::ssize(by_size);
}

void MonitoringLines::end_file(const std::filesystem::path& file) const {
  if (reports_ended_ == 0 || reports_ended_ >= reports_begun_) return;
  throw InputError{fmt::format("{} is cut short: a rank's report ends before its \"{}\"",
                               file.string(), last_heading)};
}

void MonitoringLines::end(const std::filesystem::path& path, Matrix& matrix) const {
  if (world_size_ > 0 && static_cast<std::size_t>(matrix.ranks) > world_size_) {
    throw InputError{fmt::format("{} names rank {}, and its MPI_COMM_WORLD has only {} ranks",
                                 path.string(), matrix.ranks - 1, world_size_)};
  }
  for (std::uint64_t rank = 0; reports_begun_ < world_size_ && rank < world_size_; ++rank) {
    if (reporting_ranks_.contains(rank)) continue;
    throw InputError{fmt::format(
        "{} lacks the report of rank {} of {}; where each rank has a file, name their folder, or "
        "the prefix before \".0.prof\"",
        path.string(), rank, world_size_)};
  }
  if (has_one_sided_) matrix.notes.emplace_back("its one-sided operations are left out.");
  if (has_mixed_sizes_) {
    matrix.notes.emplace_back(
        "some ranks sent a peer messages of unlike sizes, which all take their mean size here; a "
        "replay keeps each one's.");
  }
}

}  // namespace pollab::workloads
