// Starting an engine, reporting on it, and closing it.
#pragma once

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"
#include "pollab/engine/wait_report.hpp"

namespace pollab {

inline PeerSet initial_rings(const EngineConfig& config, Rank rank, Rank size) {
  const Rank end = size + static_cast<Rank>(config.idle_rings);
  if (config.fast_path == FastPath::always) return PeerSet::everyone(end, rank);
  PeerSet rings;
  if (config.fast_path == FastPath::adaptive) {
    for (Rank idle = size; idle < end; ++idle) rings.insert(idle);
  }
  return rings;
}

/// In a binomial tree, whose root is rank 0.
inline std::vector<Rank> closing_children(Rank rank, Rank size) {
  std::vector<Rank> children;
  for (Rank step = 1; (rank & step) == 0 && rank + step < size; step *= 2)
    children.push_back(rank + step);
  return children;
}

template <Fabric F>
Engine<F>::Engine(F& fabric, const EngineConfig& config)
    : fabric_(fabric),
      config_(config),
      rank_(fabric.rank()),
      size_(fabric.size()),
      peers_(config),
      rings_(initial_rings(config, rank_, size_)),
      unexpected_(config.wildcard_order),
      registrations_(config.registration_cache_entries, config.registration_cache_bytes) {
  strategy_ = config.strategies->at(config.polling).make(*this);
  rules_ = strategy_->rules();
  check_schedule(strategy_->schedule(), config.polling);
  strategy_->schedule().rotating = config.scan_start == ScanStart::rotating;
}

// A rank must keep answering cancels and returning credits until nobody can need it. One wave up a
// tree and one down establishes that, without a handshake for each pair.
template <Fabric F>
void Engine<F>::finalize() {
  if (closed_) return;
  probing_for_.reset();
  strategy_->on_finalize();
  run_deferred();

  const std::vector<Rank> children = closing_children(rank_, size_);
  wait_until([&] {
    return detached_sends_ == 0 && backlogged_.empty() && closing_children_ == children.size();
  });
  if (rank_ != 0) {
    send_unsequenced(peers_[rank_ & (rank_ - 1)], {.header = {.kind = PacketKind::closing}});
    wait_until([&] { return closed_; });
  }
  closed_ = true;
  for (const Rank child : children)
    send_unsequenced(peers_[child], {.header = {.kind = PacketKind::closed}});
  // Only `closed` still matters: a peer that has left would never make room for credits.
  wait_until([&] {
    return std::none_of(refused_unsequenced_.begin(), refused_unsequenced_.end(),
                        [](const Addressed& refused) {
                          return refused.outgoing.header.kind == PacketKind::closed;
                        });
  });

  POLLAB_INVARIANT(closing_children_ == children.size());
  POLLAB_INVARIANT(counters_.messages == counters_.ring_messages + counters_.send_recv_messages +
                                             counters_.self_messages);
  close_all_windows();
  registrations_.retire_idle();
  deregister_retired();
}

template <Fabric F>
Counters Engine<F>::counters() {
  Counters reading = counters_;
  fabric_.read_counters(reading);
  return reading;
}

template <Fabric F>
std::string Engine<F>::describe_wait() {
  if (closed_) return {};
  WaitReport report{.rank = rank_,
                    .requests = requests_.all(),
                    .awaited = blocked_on_,
                    .probe = probing_for_,
                    .occupied_rings = fabric_.occupied_rings(),
                    .schedule = &strategy_->schedule(),
                    .windows = &windows_};
  for (const Rank peer : backlogged_.listed()) {
    if (peers_[peer].stalled) report.stalled_peers.push_back(peer);
  }
  return report.text();
}

}  // namespace pollab
