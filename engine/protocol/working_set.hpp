// The memory that a small message touches, for a simulator to prefetch. Nothing else depends on it.
#pragma once

#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
template <class Visit>
void Engine<F>::visit_working_set(Visit visit) const {
  visit_testing_set(visit);
  traffic_.visit_working_set(visit);
  peers_.visit_working_set(visit);
  posted_.visit_working_set(visit);
  unexpected_.visit_working_set(visit);
  registrations_.visit_working_set(visit);
  requests_.visit_working_set(visit);
}

template <Fabric F>
template <class Visit>
void Engine<F>::visit_testing_set(Visit visit) const {
  const auto between = [&visit](const void* begin, const void* end) {
    visit(begin, static_cast<std::size_t>(static_cast<const char*>(end) -
                                          static_cast<const char*>(begin)));
  };
  const auto elements = [&visit](const auto& all) {
    visit(all.data(), std::span{all}.size_bytes());
  };

  between(this, &counters_.rendezvous_messages);
  between(&rings_, &posted_);
  between(&has_deferred_, &windows_);
  visit(strategy_.get(), sizeof(PollingStrategy));
  elements(strategy_->schedule().segments);
  for (const Segment& segment : strategy_->schedule().segments) {
    constexpr std::size_t few_members = 32;
    if (segment.members == nullptr || segment.members->size() > few_members) continue;
    if (segment.members != &rings_) visit(segment.members, sizeof(PeerSet));
    elements(segment.members->listed());
  }
}

}  // namespace pollab
