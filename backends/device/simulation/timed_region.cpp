#include "pollab/backends/device/simulation/timed_region.hpp"

#include <bit>

namespace pollab::device {
namespace {

using sim::Activity;

Counters counters_of(const TimedRegion::Reading& reading) {
  const auto count = [](Picoseconds time) { return static_cast<std::uint64_t>(time.count()); };
  const auto spent = [&](Activity activity) {
    return count(reading.totals.spent[static_cast<std::size_t>(activity)]);
  };
  Counters counters{.completion_polls = reading.totals.empty_polls + reading.totals.skipped_polls,
                    .cpu_busy_ps = count(reading.totals.cpu_time),
                    .polling_ps = spent(Activity::polling),
                    .matching_ps = spent(Activity::matching),
                    .copying_ps = spent(Activity::copying),
                    .posting_ps = spent(Activity::posting),
                    .computing_ps = spent(Activity::computing)};
  counters.sleeping_ps = count(reading.time) - counters.polling_ps - counters.matching_ps -
                         counters.copying_ps - counters.posting_ps - counters.computing_ps;
  return counters;
}

void add_difference(PacketCounts& total, const PacketCounts& later, const PacketCounts& earlier) {
  using Members = std::array<std::uint64_t, sizeof(PacketCounts) / sizeof(std::uint64_t)>;
  auto sums = std::bit_cast<Members>(total);
  for (std::size_t member = 0; member < sums.size(); ++member) {
    sums[member] += std::bit_cast<Members>(later)[member] - std::bit_cast<Members>(earlier)[member];
  }
  total = std::bit_cast<PacketCounts>(sums);
}

}  // namespace

void TimedRegion::mark(Request request, const Reading& now) {
  if (is_final_) return;
  if (request == Request::initialised || (request == Request::start_timing && !total_.started)) {
    *this = {};
    opened_at_.reset();
  }
  has_mpi_ = true;
  total_.started |= request == Request::start_timing;
  total_.marked |= request == Request::start_timing || request == Request::stop_timing;
  is_final_ = request == Request::finalising;
  if (request == Request::initialised || request == Request::start_timing) return open(now);
  close(now);
}

void TimedRegion::open(const Reading& now) {
  if (!opened_at_) opened_at_ = now;
}

void TimedRegion::close(const Reading& now) {
  if (!opened_at_) return;
  total_.time += now.time - opened_at_->time;
  total_.counters += counters_of(now) - counters_of(*opened_at_);
  add_difference(total_.traffic.packets, now.packets, opened_at_->packets);
  opened_at_.reset();
}

}  // namespace pollab::device
