// What results show of a run that only a simulated device has watched.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/backends/device/adapter/traffic.hpp"
#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/table.hpp"

namespace pollab {

/// A key of Measurement::extras, which holds a count.
struct DeviceColumn {
  std::string_view name;
  /// Null for the one that counts no packets.
  std::uint64_t device::PacketCounts::*packets;
  std::string_view help;
};

[[nodiscard]] std::span<const DeviceColumn> device_columns();
[[nodiscard]] bool is_device_column(std::string_view name);

/// Whether only the ranks' library could know that column's figure.
[[nodiscard]] bool is_hidden_from_device(std::string_view column);

/// For people: where the time went, and what was posted.
[[nodiscard]] Line device_fields(const Measurement& measurement);
/// "library", "library_checksum" and "blind_to_polling".
[[nodiscard]] Line library_fields(const RunOutcome& outcome);

/// What the rows' backend said of them, each once, and whether they are blind to polling.
[[nodiscard]] std::vector<std::string> notices_of_own_library(const Results& results);

}  // namespace pollab
