#include "pollab/backends/sim/path/recorder.hpp"

#include <tuple>
#include <utility>

namespace pollab::sim {
namespace {

constexpr std::size_t least_legs_between_condensings = 4096;
constexpr std::string_view further_phases = "(further phases)";

}  // namespace

PathRecorder::PathRecorder(const Kernel& kernel, Network& network)
    : kernel_(kernel), network_(network), most_legs_(least_legs_between_condensings) {
  network.report_holdups_to(*this);
}

RankRecorder& PathRecorder::add_rank(const Thread& application, const Thread* progress) {
  return ranks_.emplace_back(*this, application, progress);
}

PhaseId PathRecorder::phase_named(std::string_view name, Picoseconds now) {
  name = name.substr(0, longest_phase_name_bytes);
  auto phase = phases_.find(name);
  if (phase == phases_.end()) {
    if (phases_.size() > most_named_phases) name = further_phases;
    phase = phases_.emplace(name, NamedPhase{static_cast<PhaseId>(phases_.size()), now}).first;
  }
  phase->second.first_named = std::min(phase->second.first_named, now);
  return phase->second.id;
}

// No span can begin before the present any more. All since the last time is kept too, for a span
// that only says at its end how much of it counts.
void PathRecorder::condense_history(const Thread& running) {
  const Picoseconds settled =
      std::exchange(last_condensed_at_, std::min(running.now(), kernel_.quiet_until()));
  std::vector<Picoseconds> cuts{settled};
  for (const RankRecorder& rank : ranks_) {
    if (rank.span_begin().value_or(never) < settled) cuts.push_back(*rank.span_begin());
  }
  std::ranges::sort(cuts);
  history.condense(cuts);
  most_legs_ = history.legs() + std::max(history.legs() / 2, least_legs_between_condensings);
}

// Phases are numbered in the order in which the host got to them, and listed in that of simulated
// time.
RecordedPaths PathRecorder::finish() {
  std::vector<std::tuple<Picoseconds, std::string, PhaseId>> in_order;
  for (const auto& [name, phase] : phases_)
    in_order.emplace_back(phase.first_named, name, phase.id);
  std::ranges::sort(in_order);

  RecordedPaths paths;
  for (const auto& [time, name, id] : in_order) paths.phase_names.push_back(name);
  for (RankRecorder& rank : ranks_) {
    const RankPath sums = rank.take_sums();
    RankPath& listed = paths.ranks.emplace_back(RankPath{.spans = sums.spans});
    if (sums.phases.empty()) continue;
    for (const auto& [time, name, id] : in_order)
      listed.phases.push_back(id < sums.phases.size() ? sums.phases[id] : RankPath::Phase{});
  }
  return paths;
}

void PathRecorder::begin_journey(WorkRequest& request, Journey journey) {
  if (spare_trips_.empty()) {
    spare_trips_.push_back(static_cast<std::uint32_t>(trips_.size()));
    trips_.emplace_back();
  }
  request.journey = spare_trips_.back();
  spare_trips_.pop_back();
  trip_of(request) = {std::move(journey), {request.bytes}};
}

void PathRecorder::on_holdup(const Parcel& parcel, Holdup holdup, Picoseconds delay) {
  trip_of(static_cast<const WorkRequest&>(parcel)).crossing.note(holdup, delay);
}

void PathRecorder::on_accepted(const WorkRequest& request, Picoseconds now) {
  auto& [journey, crossing] = trip_of(request);
  journey.retries += std::max(now - request.tail, Picoseconds{0});
  if (crossing.in_lane + crossing.in_adapters + crossing.on_links > Picoseconds{0})
    crossing.settle(network_.pace_of(request, crossing.bytes), journey);
}

void PathRecorder::end_journey(const WorkRequest& request) {
  trip_of(request).journey.posted = {};
  spare_trips_.push_back(request.journey);
}

}  // namespace pollab::sim
