#include "pollab/experiments/workloads/report.hpp"

#include <cstring>
#include <type_traits>

#include "pollab/engine/errors.hpp"

namespace pollab::workloads {

static_assert(std::is_trivially_copyable_v<Report::Totals>);

std::string Report::encode() const {
  const ConstBytes tail = std::as_bytes(std::span{samples});
  std::string bytes(sizeof totals + tail.size(), '\0');
  std::memcpy(bytes.data(), &totals, sizeof totals);
  if (!tail.empty()) std::memcpy(bytes.data() + sizeof totals, tail.data(), tail.size());
  return bytes;
}

Report Report::decode(std::string_view bytes) {
  if (bytes.size() < sizeof(Totals) || bytes.size() % sizeof(Picoseconds) != 0)
    throw RunError{"a rank's report is cut short; do all ranks run the same build of pollab?"};
  Report report;
  std::memcpy(&report.totals, bytes.data(), sizeof(Totals));
  bytes.remove_prefix(sizeof(Totals));
  report.samples.resize(bytes.size() / sizeof(Picoseconds));
  if (!bytes.empty()) std::memcpy(report.samples.data(), bytes.data(), bytes.size());
  return report;
}

}  // namespace pollab::workloads
