#include "pollab/simmodels/cluster/noise.hpp"

#include <algorithm>

namespace pollab::sim {
namespace {

/// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

}  // namespace

Noise::Noise(Picoseconds period, Picoseconds duration, std::uint64_t seed, std::uint64_t core)
    : duration_(duration), period_(period), stream_(scramble(scramble(seed) + core)) {}

Picoseconds Noise::gap_offset(std::int64_t period_number) const {
  const auto choices = static_cast<std::uint64_t>((period_ - duration_).count());
  return Picoseconds{scramble(stream_ + static_cast<std::uint64_t>(period_number)) % choices};
}

Picoseconds Noise::noisy_core_time(Picoseconds wall) const {
  const std::int64_t periods = wall / period_;
  const Picoseconds into_gap = wall % period_ - gap_offset(periods);
  return wall - periods * duration_ - std::clamp(into_gap, Picoseconds{0}, duration_);
}

Picoseconds Noise::noisy_wall_time(Picoseconds core) const {
  const Picoseconds usable = period_ - duration_;
  const std::int64_t periods = core / usable;
  const bool after_gap = core % usable > gap_offset(periods);
  return core + (periods + (after_gap ? 1 : 0)) * duration_;
}

}  // namespace pollab::sim
