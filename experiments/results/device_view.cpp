#include "pollab/experiments/results/device_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pollab {
namespace {

using Packets = device::PacketCounts;

constexpr DeviceColumn device_column_table[] = {
    {"send_packets", &Packets::sends, "Sends posted on reliable queue pairs."},
    {"write_packets", &Packets::writes, "RDMA writes, which is how a ring is filled."},
    {"read_packets", &Packets::reads, "RDMA reads."},
    {"atomic_packets", &Packets::atomics, "Atomic operations."},
    {"datagram_packets", &Packets::datagrams, "Sends posted on datagram queue pairs."},
    {"posted_bytes", &Packets::payload_bytes,
     "The bytes of all those, with the library's headers."},
    {"transport_retries", &Packets::transport_retries, "Packets sent again for want of an answer."},
    {"dropped_datagrams", &Packets::dropped_datagrams, "Datagrams that found no receive buffer."},
    {"counted_blocks", nullptr,
     "Basic blocks of code built with `pollab device-flags`, since the ranks began."}};

/// The counters that an adapter shows.
constexpr std::string_view seen_counters[] = {"registrations", "completion_polls",
                                              "receiver_not_ready", "interrupts", "skipped_tests"};

void note_blindness(const Results& results, std::vector<std::string>& lines) {
  const auto is_blind = [](const Row& row) { return row.outcome.blind_to_polling; };
  const auto first = std::ranges::find_if(results.rows, is_blind);
  if (first == results.rows.end()) return;
  const bool some_see = std::ranges::any_of(results.rows, [&](const Row& row) {
    return row.outcome.status == JobStatus::ok && !is_blind(row);
  });
  lines.push_back(fmt::format(
      "{} blind to polling: none of the library's code was counted, so a pass costs the same "
      "however many rings it scans{}. Rebuild the library with `pollab device-flags` in CFLAGS.",
      some_see ? "some runs (first " + describe_row(results.record, *first) + ") are"
      : results.rows.size() == 1 ? "this run is"
                                 : "these runs are",
      some_see ? ", and their times cannot be set against the others'" : ""));
}

/// Results keep a copy of the program, but only the checksum of its library.
void note_changed_libraries(const Results& results, std::vector<std::string>& lines) {
  const std::vector<std::string>& axes = results.record.axes;
  const bool cells_may_differ = std::ranges::any_of(axes, [](const std::string& key) {
    return key == "device.library" || key == "workload.environment" || key == "workload.command";
  });
  std::map<std::pair<std::size_t, std::size_t>, const Row*> firsts;
  for (const Row& row : results.rows) {
    if (row.outcome.library_checksum.empty()) continue;
    const auto place = std::pair{row.run.variant, cells_may_differ ? row.run.cell : 0};
    const Row& first = *firsts.emplace(place, &row).first->second;
    if (first.outcome.library_checksum == row.outcome.library_checksum) continue;
    return lines.push_back(fmt::format(
        "{} loaded other files of its library than {} did; if it was rebuilt meanwhile, run the "
        "whole sweep again.",
        describe_row(results.record, row), describe_row(results.record, first)));
  }
}

}  // namespace

std::span<const DeviceColumn> device_columns() {
  return device_column_table;
}

bool is_device_column(std::string_view name) {
  return std::ranges::count(device_column_table, name, &DeviceColumn::name) > 0;
}

bool is_hidden_from_device(std::string_view column) {
  // A library's matching counts as polling, and its messages' sizes are its own affair.
  if (column == "matching_us" || column == "bandwidth_mb_s") return true;
  return std::ranges::count(counter_fields(), column, &CounterField::name) > 0 &&
         std::ranges::count(seen_counters, column) == 0;
}

Line device_fields(const Measurement& measurement) {
  const Counters& counters = measurement.counters;
  const auto share = [&](std::string name, std::uint64_t picoseconds) {
    return real_field(
        std::move(name),
        100 * static_cast<double>(picoseconds) / static_cast<double>(measurement.rank_time_ps), 1);
  };
  const auto count = [&](std::string name, const char* column) {
    const auto found = measurement.extras.find(column);
    return real_field(std::move(name), found == measurement.extras.end() ? 0 : found->second, 0);
  };
  return {share("library%", counters.polling_ps + counters.matching_ps + counters.copying_ps),
          share("post%", counters.posting_ps),
          share("compute%", counters.computing_ps),
          share("sleep%", counters.sleeping_ps),
          count("sends", "send_packets"),
          count("writes", "write_packets"),
          count("reads", "read_packets"),
          count("atomics", "atomic_packets"),
          count("datagrams", "datagram_packets"),
          count_field("not ready", counters.receiver_not_ready),
          count("resent", "transport_retries"),
          count_field("queue pairs", measurement.footprint.queue_pairs)};
}

Line library_fields(const RunOutcome& outcome) {
  return {text_field("library", outcome.library),
          text_field("library_checksum", outcome.library_checksum),
          outcome.library.empty() ? Field{.name = "blind_to_polling"}
                                  : flag_field("blind_to_polling", outcome.blind_to_polling)};
}

std::vector<std::string> notices_of_own_library(const Results& results) {
  std::vector<std::string> lines;
  for (const Row& row : results.rows) {
    for (const std::string& note : row.outcome.notes) {
      if (std::ranges::count(lines, note) == 0) lines.push_back(note);
    }
  }
  note_blindness(results, lines);
  note_changed_libraries(results, lines);
  return lines;
}

}  // namespace pollab
