#include "pollab/experiments/workloads/report.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "pollab/engine/errors.hpp"

namespace pollab::workloads {

static_assert(std::is_trivially_copyable_v<Report::Totals>);

std::string Report::encode() const {
  std::string bytes;
  // A million of these are kept, so none may grow by doubling.
  bytes.reserve(sizeof totals + (step_times.size() + samples.size()) * sizeof(Picoseconds) +
                traffic.size() * sizeof(TrafficCell));
  for (const ConstBytes part :
       {ConstBytes{std::as_bytes(std::span{&totals, 1})}, std::as_bytes(std::span{step_times}),
        std::as_bytes(std::span{traffic}), std::as_bytes(std::span{samples})}) {
    if (!part.empty()) bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
  }
  return bytes;
}

Report Report::decode(std::string_view bytes, std::size_t steps) {
  const auto take = [&bytes](Bytes part) {
    if (bytes.size() < part.size() || bytes.size() % sizeof(Picoseconds) != 0)
      throw RunError{"a rank's report is cut short; do all ranks run the same build of pollab?"};
    if (!part.empty()) std::memcpy(part.data(), bytes.data(), part.size());
    bytes.remove_prefix(part.size());
  };
  Report report;
  take(std::as_writable_bytes(std::span{&report.totals, 1}));
  report.step_times.resize(steps);
  take(std::as_writable_bytes(std::span{report.step_times}));
  report.traffic.resize(std::min<std::size_t>(report.totals.traffic_cells, most_traffic_blocks));
  take(std::as_writable_bytes(std::span{report.traffic}));
  report.samples.resize(bytes.size() / sizeof(Picoseconds));
  take(std::as_writable_bytes(std::span{report.samples}));
  return report;
}

}  // namespace pollab::workloads
