#include "pollab/backends/device/launcher/tariff.hpp"

#include "pollab/backends/sim/costs.hpp"

namespace pollab::device {

launch::Tariff tariff_for(const JobSetup& setup) {
  using launch::TimeUse;
  using Price = launch::Tariff::Price;
  const Hardware& hardware = setup.platform.hardware;
  const EngineConfig& engine = setup.job.engine;
  const sim::Costs costs{hardware, engine.ring_layout, {setup.platform, setup.job.ranks, 1}};
  const auto each = [](TimeUse use, Picoseconds cost) {
    return Price{use, static_cast<double>(cost.count())};
  };

  launch::Tariff tariff{{.queue_entry = each(TimeUse::matching, hardware.match_entry_cost),
                         .lock = each(TimeUse::matching, hardware.lock_cost),
                         .pass = hardware.pass_cost}};
  const auto set = [&](Work work, Price price) {
    tariff.prices.work.at(static_cast<std::size_t>(work)) = price;
  };
  set(Work::request, each(TimeUse::matching, hardware.request_cost + hardware.library_cost));
  set(Work::match, each(TimeUse::matching, hardware.match_cost));
  set(Work::packet, each(TimeUse::polling, hardware.packet_cost));
  set(Work::bookkeeping, each(TimeUse::polling, hardware.bookkeeping_cost));
  set(Work::block, each(TimeUse::copying, hardware.block_cost));
  set(Work::copy, {TimeUse::copying, costs.copying.picoseconds_per_byte});
  set(Work::reduce, {TimeUse::computing, costs.reducing.picoseconds_per_byte});
  tariff.prices.checksum = {TimeUse::copying, costs.checksumming.picoseconds_per_byte};

  const std::size_t most_members = static_cast<std::size_t>(setup.job.ranks) + engine.idle_rings;
  for (std::size_t members = 0; members <= most_members; ++members) {
    tariff.probes.push_back(
        {costs.probe(Source::rings, members), costs.probe(Source::doorbells, members)});
  }
  return tariff;
}

}  // namespace pollab::device
