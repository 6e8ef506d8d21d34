#include "pollab/simmodels/cluster/varying_bandwidth.hpp"

#include <algorithm>
#include <cmath>

namespace pollab::sim {

VaryingBandwidth::Stretch VaryingBandwidth::at(Picoseconds time) const {
  const Picoseconds first = changes.front().time;
  if (time < first) return {initial_bytes_per_second, first};

  const bool repeats = period > Picoseconds{0};
  const Picoseconds shift = repeats ? (time - first) / period * period : Picoseconds{0};
  const auto next = std::ranges::upper_bound(changes, time - shift, {}, &Change::time);
  const double bytes_per_second = std::prev(next)->bytes_per_second;
  if (next != changes.end()) return {bytes_per_second, shift + next->time};
  return {bytes_per_second, repeats ? shift + period + first : Picoseconds::max()};
}

Picoseconds VaryingBandwidth::time_for(std::uint64_t bytes, Picoseconds start) const {
  auto bytes_left = static_cast<double>(bytes);
  for (Picoseconds now = start;;) {
    const auto [bytes_per_second, until] = at(now);
    const Picoseconds needed{std::llround(bytes_left / bytes_per_second * 1e12)};
    if (needed <= until - now) return now - start + needed;
    bytes_left -= bytes_per_second * std::chrono::duration<double>{until - now}.count();
    now = until;
  }
}

}  // namespace pollab::sim
