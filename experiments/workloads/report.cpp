#include "pollab/experiments/workloads/report.hpp"

#include <cstring>
#include <type_traits>

#include "pollab/engine/errors.hpp"

namespace pollab::workloads {

static_assert(std::is_trivially_copyable_v<Report::Totals>);

std::string Report::encode() const {
  std::string bytes;
  for (const ConstBytes part :
       {ConstBytes{std::as_bytes(std::span{&totals, 1})}, std::as_bytes(std::span{step_times}),
        std::as_bytes(std::span{samples})}) {
    if (!part.empty()) bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
  }
  return bytes;
}

Report Report::decode(std::string_view bytes, std::size_t steps) {
  const std::size_t fixed_bytes = sizeof(Totals) + steps * sizeof(Picoseconds);
  if (bytes.size() < fixed_bytes || bytes.size() % sizeof(Picoseconds) != 0)
    throw RunError{"a rank's report is cut short; do all ranks run the same build of pollab?"};
  Report report;
  report.step_times.resize(steps);
  report.samples.resize((bytes.size() - fixed_bytes) / sizeof(Picoseconds));
  for (const Bytes part : {Bytes{std::as_writable_bytes(std::span{&report.totals, 1})},
                           std::as_writable_bytes(std::span{report.step_times}),
                           std::as_writable_bytes(std::span{report.samples})}) {
    if (!part.empty()) std::memcpy(part.data(), bytes.data(), part.size());
    bytes.remove_prefix(part.size());
  }
  return report;
}

}  // namespace pollab::workloads
