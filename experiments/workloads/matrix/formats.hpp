// The readers behind `read_matrix`. Each is given a line at a time, and throws InputError without
// the place.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <tuple>

#include "pollab/experiments/workloads/matrix/matrix.hpp"

namespace pollab::workloads {

class CsvRows {
 public:
  /// Nothing unless the line is the header.
  [[nodiscard]] static std::optional<CsvRows> under(const std::string& line);
  void read(const std::string& line, Matrix& matrix) const;

 private:
  [[nodiscard]] std::uint64_t number_in(const std::vector<std::string>& cells,
                                        std::size_t column) const;

  char separator_ = ',';
  std::vector<std::string> header_;
  /// Where source, destination, messages and bytes stand in it.
  std::array<std::size_t, 4> places_{};
};

/// What Open MPI's monitoring component prints, perhaps amid a program's own output.
class MonitoringLines {
 public:
  [[nodiscard]] static bool is_one(std::string_view line);
  void read(const std::string& line, Matrix& matrix);
  /// After the last line of each file, and then once after the last file. These name the path.
  void end_file(const std::filesystem::path& file) const;
  void end(const std::filesystem::path& path, Matrix& matrix) const;

 private:
  void read_flow(const std::vector<std::string>& fields, Matrix& matrix);

  std::set<std::tuple<char, std::uint64_t, std::uint64_t>> seen_;
  std::set<std::uint64_t> reporting_ranks_;
  std::size_t world_size_ = 0;
  std::size_t reports_begun_ = 0;
  std::size_t reports_ended_ = 0;
  bool has_one_sided_ = false;
  bool has_mixed_sizes_ = false;
};

}  // namespace pollab::workloads
