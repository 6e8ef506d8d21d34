#include "pollab/experiments/workloads/matrix/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/matrix/formats.hpp"
#include "pollab/files/input.hpp"

namespace pollab::workloads {
namespace {

namespace fs = std::filesystem;

constexpr InputKind matrix_input{"matrix", 64};
constexpr std::uint64_t most_ranks = 1 << 20;
constexpr std::uint64_t most_message_bytes = 1 << 30;
constexpr std::uint64_t most_messages = 1'000'000'000;

/// Calls `read(line)`, and puts the file and the line before what that throws.
template <class Read>
void for_each_line(std::string_view text, const fs::path& file, Read read) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    try {
      read(std::string{text.substr(0, end)});
    } catch (const InputError& error) {
      throw InputError{fmt::format("{}:{}: {}", file.string(), number, error.what())};
    }
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
}

/// Of "PREFIX.RANK.prof".
std::optional<std::uint64_t> rank_in_name(const fs::path& file) {
  const std::string dotted = file.stem().extension();
  if (file.extension() != ".prof" || dotted.size() < 2 || dotted.size() > 8 ||
      dotted.find_first_not_of("0123456789", 1) != std::string::npos)
    return std::nullopt;
  return std::stoull(dotted.substr(1));
}

}  // namespace

Rank Matrix::add_rank(std::uint64_t rank) {
  if (rank >= most_ranks)
    throw InputError{fmt::format("rank {}: a job has at most {} ranks", rank, most_ranks)};
  ranks = std::max(ranks, static_cast<Rank>(rank) + 1);
  return static_cast<Rank>(rank);
}

void Matrix::add(std::uint64_t source, std::uint64_t destination, std::uint64_t message_count,
                 std::uint64_t bytes) {
  const Flow flow{add_rank(source), add_rank(destination), message_count, bytes};
  const auto refuse = [&](const std::string& cause) {
    throw InputError{fmt::format("rank {} to rank {}: {}", source, destination, cause)};
  };
  if (message_count == 0) {
    if (bytes > 0) refuse(fmt::format("{} bytes cannot go in no messages", bytes));
    return;
  }
  if (flow.bytes_of(0) > most_message_bytes)
    refuse(fmt::format("a message would have {} bytes, and the limit is 1 GiB", flow.bytes_of(0)));
  if (message_count > most_messages - messages)
    refuse(fmt::format("a matrix may have at most {} messages; scale it down", most_messages));
  messages += message_count;
  flows.push_back(flow);
}

std::vector<fs::path> files_of_matrix(const fs::path& path) {
  std::error_code absent;
  const bool is_folder = fs::is_directory(path, absent);
  if (!is_folder && fs::exists(path, absent)) return {path};

  std::map<std::uint64_t, fs::path> by_rank;
  for (const fs::directory_entry& entry :
       fs::directory_iterator{is_folder ? path : fs::absolute(path).parent_path(), absent}) {
    const fs::path& file = entry.path();
    const std::optional<std::uint64_t> rank = rank_in_name(file);
    if (!rank || (!is_folder && file.stem().stem() != path.filename())) continue;
    if (!by_rank.emplace(*rank, file).second) {
      throw InputError{fmt::format("{} holds the files of several runs; name one, as in {}",
                                   path.string(), (path / file.stem().stem()).string())};
    }
  }
  if (by_rank.empty()) return {path};  // Reading it will say what is wrong.
  std::vector<fs::path> files;
  for (const auto& [rank, file] : by_rank) {
    if (rank != files.size())
      throw InputError{fmt::format("{}: rank {} has no .prof file", path.string(), files.size())};
    files.push_back(file);
  }
  return files;
}

Matrix read_matrix(const fs::path& path) {
  Matrix matrix;
  MonitoringLines monitoring;
  bool is_monitoring = false;
  std::optional<CsvRows> csv;
  for (const fs::path& file : files_of_matrix(path)) {
    const std::string text = read_input(file, matrix_input);
    std::string_view body = text;
    if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
    for_each_line(body, file, [&](const std::string& line) {
      if (csv) return csv->read(line, matrix);
      is_monitoring = is_monitoring || MonitoringLines::is_one(line);
      if (is_monitoring) return monitoring.read(line, matrix);
      csv = CsvRows::under(line);
    });
    if (!csv && !is_monitoring) {
      throw InputError{fmt::format(
          "{} has neither the header source,destination,messages,bytes nor the lines of Open MPI's "
          "monitoring; save a spreadsheet as CSV in UTF-8",
          file.string())};
    }
    if (csv && !body.ends_with('\n') && !body.ends_with('\r'))
      matrix.notes.emplace_back("its last row has no line end; check that it is not cut short.");
    monitoring.end_file(file);
  }
  monitoring.end(path, matrix);
  if (matrix.flows.empty()) throw InputError{path.string() + " lists no messages"};
  const auto has_rank_0 = [](const Flow& flow) {
    return flow.source == 0 || flow.destination == 0;
  };
  if (csv && std::ranges::none_of(matrix.flows, has_rank_0)) {
    matrix.notes.emplace_back(
        "rank 0 neither sends nor receives; ranks count from 0, so a file that counts from 1 gains "
        "an idle one.");
  }
  return matrix;
}

}  // namespace pollab::workloads
