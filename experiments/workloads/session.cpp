#include "pollab/experiments/workloads/session.hpp"

#include <algorithm>
#include <utility>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::workloads {
namespace {

/// A percentile needs no more than some millions of samples, and they all end up in one process.
bool keeps_samples(Rank rank, Rank size, std::uint32_t iterations) {
  constexpr std::uint64_t most_samples = 1 << 22;
  // Odd, so that the chosen ranks do not all have the same place in a grid or a tree.
  const std::uint64_t stride = (static_cast<std::uint64_t>(size) * iterations / most_samples) | 1;
  return static_cast<std::uint64_t>(rank) % stride == 0;
}

}  // namespace

Picoseconds time_to_touch(std::uint64_t bytes) {
  constexpr Picoseconds least = std::chrono::microseconds{200};
  constexpr Picoseconds for_each_kib = Picoseconds{std::chrono::microseconds{500}} / 1024;
  return least + for_each_kib * static_cast<std::int64_t>(bytes >> 10);
}

Session::Session(Endpoint& own_endpoint, const WorkloadConfig& workload, std::uint64_t job_seed,
                 std::uint64_t working_set_bytes, std::shared_ptr<collectives::NodeMap> nodes,
                 Buffers& source)
    : endpoint(own_endpoint),
      config(workload),
      seed(job_seed),
      rank(endpoint.rank()),
      size(endpoint.size()),
      working_set_bytes_(working_set_bytes),
      nodes_(std::move(nodes)),
      source_(source),
      keeps_samples_(keeps_samples(rank, size, config.iterations)) {
  report_.step_times.resize(config.steps.size());
}

Session::Session(const Session& whole, const WorkloadConfig& step, std::uint64_t step_seed)
    : Session(whole.endpoint, step, step_seed, whole.working_set_bytes_, whole.nodes_,
              whole.source_) {
  is_step_ = true;
}

collectives::Group Session::world() const {
  collectives::Group group = collectives::Group::world(endpoint, team_context);
  group.nodes = nodes_;
  return group;
}

Bytes Session::allocate_bytes(std::size_t bytes) {
  if (buffers_in_use_ == buffers_.size()) buffers_.push_back(source_.make(bytes));
  return buffers_[buffers_in_use_++];
}

void Session::check(ConstBytes buffer, Payload expected, Rank source) const {
  if (expected.matches(buffer)) return;
  throw RunError{config.pattern + ": rank " + std::to_string(rank) + " received wrong data from " +
                 (source == any_source ? "a reduction" : "rank " + std::to_string(source))};
}

void Session::check(const Status& status, ConstBytes buffer, Payload expected) const {
  if (status.outcome != Status::Outcome::ok || status.bytes != buffer.size()) {
    throw RunError{config.pattern + ": rank " + std::to_string(rank) + " expected " +
                   std::to_string(buffer.size()) + " bytes from rank " +
                   std::to_string(status.source) + ", and received a message of another size"};
  }
  check(buffer, expected, status.source);
}

// Under a tiny eager limit even these few bytes are registered, and the stack is soon reused.
void Session::tell(Rank peer, Picoseconds value) {
  const ConstBytes bytes = std::as_bytes(std::span{&value, 1});
  endpoint.send(bytes, {.peer = peer, .context = setup_context});
  endpoint.forget_memory(bytes);
}

Picoseconds Session::hear(Rank peer) {
  Picoseconds value{0};
  const Bytes bytes = std::as_writable_bytes(std::span{&value, 1});
  endpoint.recv(bytes, {.peer = peer, .context = setup_context});
  endpoint.forget_memory(bytes);
  return value;
}

void Session::wait_for_rank_0() {
  collectives::run(endpoint, world(), collectives::broadcast, Bytes{}, 0);
}

// Up and down a binary tree, which gives no rank more than three further connections. The first
// time makes them.
void Session::line_up() {
  const Rank first_child = 2 * rank + 1;
  const Rank end_of_children = std::min(size, first_child + 2);
  for (int time = 0; time < 2; ++time) {
    for (Rank child = first_child; child < end_of_children; ++child) hear(child);
    if (rank > 0) {
      tell((rank - 1) / 2);
      hear((rank - 1) / 2);
    }
    for (Rank child = first_child; child < end_of_children; ++child) tell(child);
  }
}

void Session::earn_steady_rings(Iteration iterations) {
  constexpr double iterations_of_a_long_run = 100'000;
  if (config.start == WorkloadStart::steady)
    endpoint.fast_forward(iterations_of_a_long_run / static_cast<double>(iterations));
}

void Session::begin_baseline() {
  rings_before_baseline_ = endpoint.counters().rings_opened;
}

void Session::begin_region() {
  if (is_step_) return;
  in_region_ = true;
  report_.totals.counters = endpoint.counters_and_traffic(report_.traffic);
  if (rings_before_baseline_) report_.totals.counters.rings_opened = *rings_before_baseline_;
  region_start_ = endpoint.now();
}

void Session::end_region() {
  if (is_step_) return;
  in_region_ = false;
  Counters& counters = report_.totals.counters;
  counters = endpoint.counters_and_traffic(report_.traffic) - counters;
  report_.totals.elapsed = endpoint.now() - region_start_ - paused_;
  // A real backend samples these, so they can fall short of the pauses.
  for (std::uint64_t* time_ps : {&counters.computing_ps, &counters.cpu_busy_ps})
    *time_ps -= std::min(*time_ps, static_cast<std::uint64_t>(paused_.count()));
  if (paused_ > Picoseconds{0} && endpoint.config().progress_thread == ProgressThread::polling)
    leave_out_polling_in_pauses();
}

// A polling thread spins through the pauses, if it has a core. Reading the counters round each one
// would take the lock and disturb the next ping, so one more pause, after the region, shows how
// much of such a time the two threads run at once.
void Session::leave_out_polling_in_pauses() {
  constexpr Picoseconds trial = std::chrono::milliseconds{2};
  const auto cpu_time = [this] { return Picoseconds{endpoint.counters().cpu_busy_ps}; };
  const Picoseconds cpu_before = cpu_time();
  const Picoseconds start = endpoint.now();
  endpoint.compute(trial);
  const Picoseconds busy = cpu_time() - cpu_before;
  const Picoseconds overlap = std::clamp(busy - (endpoint.now() - start), {}, trial);
  const double share = to_microseconds(overlap) / to_microseconds(trial);

  Counters& spent = report_.totals.counters;
  const std::uint64_t own_ps = spent.polling_ps + spent.matching_ps + spent.copying_ps +
                               spent.posting_ps + spent.computing_ps;
  const std::uint64_t thread_ps = spent.cpu_busy_ps - std::min(own_ps, spent.cpu_busy_ps);
  const auto in_pauses_ps =
      static_cast<std::uint64_t>(share * static_cast<double>(paused_.count()));
  const std::uint64_t in_region_ps =
      std::min(thread_ps - std::min(thread_ps, in_pauses_ps),
               static_cast<std::uint64_t>(report_.totals.elapsed.count()));
  spent.cpu_busy_ps -= thread_ps - in_region_ps;
}

void Session::pause(Picoseconds duration, Picoseconds period) {
  endpoint.compute(duration);
  if (!in_region_) return;
  paused_ += duration;
  report_.totals.pause_period = std::max(report_.totals.pause_period, period);
}

void Session::compute_before(Iteration iteration) {
  if (iteration + 1 < config.warmup) return;
  pause(config.compute > Picoseconds{0} ? config.compute : time_to_touch(working_set_bytes_), {});
}

void Session::count_only_messages() {
  Counters& counters = report_.totals.counters;
  for (const CounterField& field : counter_fields()) {
    if (field.name.ends_with("_ps")) counters.*field.member = 0;
  }
  counters.ring_probes = counters.empty_ring_probes = 0;
  counters.doorbell_probes = counters.completion_polls = 0;
  report_.totals.elapsed = {};
}

void Session::begin_sample() {
  if (in_region_ && open_timers_ == 0) endpoint.annotate({.kind = Annotation::Kind::begin_span});
}

void Session::record(Picoseconds sample, std::uint64_t payloads) {
  if (!in_region_) return;
  endpoint.annotate({.kind = Annotation::Kind::end_span, .counted = sample});
  ++report_.totals.sample_count;
  report_.totals.timed += sample;
  report_.totals.timed_payloads += payloads;
  if (!keeps_samples_) return;
  report_.samples.reserve(config.iterations);
  report_.samples.push_back(sample);
}

void Session::record_step(std::size_t step, Picoseconds time) {
  if (in_region_) report_.step_times[step] += time;
}

Picoseconds Session::mean_sample() const {
  return report_.totals.timed / static_cast<std::int64_t>(report_.totals.sample_count);
}

void Session::give(Extra extra, double value) {
  report_.totals.extras.at(static_cast<std::size_t>(extra)) = value;
}

void Session::forget_buffers() {
  for (const Bytes buffer : buffers_) endpoint.forget_memory(buffer);
}

std::string Session::finish() {
  report_.totals.traffic_cells = report_.traffic.size();
  report_.totals.node = endpoint.node_of(rank);
  report_.totals.footprint = endpoint.footprint();
  forget_buffers();
  return report_.encode();
}

void LapTimer::count_message() {
  if (++messages_ < messages_per_lap_) return;
  const Picoseconds now = session_.endpoint.now();
  session_.record(now - std::exchange(start_, now), std::exchange(messages_, 0));
  session_.begin_sample();
}

}  // namespace pollab::workloads
