// An endpoint at which a program's threads take turns, for MPI_THREAD_MULTIPLE.
//
// A thread holds the turn through each of its calls, and gives it up while it waits. Of the threads
// that wait, one polls for all and wakes each of the others once its wait is over.
#pragma once

#include <atomic>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/launch/futex.hpp"

namespace pollab::mpi {

class SharedEndpoint final : public Endpoint {
 public:
  /// The last two are those of a FairLock.
  SharedEndpoint(Endpoint& engine, bool spin, const launch::SimulatedCpu* simulated)
      : engine_(engine), turn_(spin, simulated), simulated_(simulated) {}

  // These nest.
  void enter();
  void leave();

  /// Around a function of the program's that the engine runs, which may call the library. Whoever
  /// has the turn may be waiting for the engine, so such calls must not ask for it.
  struct InsideEngine {
    InsideEngine() { ++depth; }
    InsideEngine(const InsideEngine&) = delete;
    InsideEngine& operator=(const InsideEngine&) = delete;
    ~InsideEngine() { --depth; }
  };

  /// Whether a thread is in the middle of a wait, even one that is over.
  [[nodiscard]] bool has_waiters() const { return waiting_threads_ > 0; }
  [[nodiscard]] const std::atomic<int>& waiting_threads() const { return waiting_threads_; }
  /// As `wait_any`, but it also ends with the next `alert`.
  void wait_for_alert(std::span<const Request> requests);
  void alert();

  void wait_all(std::span<const Request> requests) override;
  std::size_t wait_any(std::span<const Request> requests) override;
  Status probe(Envelope from, Message* claim) override;
  void finalize() override;
  [[nodiscard]] Counters counters() override { return without_own_probes(engine_.counters()); }
  [[nodiscard]] Counters counters_and_traffic(TrafficCells& sent) override {
    return without_own_probes(engine_.counters_and_traffic(sent));
  }

  // The rest do not wait, and so are the engine's own.
  [[nodiscard]] Rank rank() const override { return engine_.rank(); }
  [[nodiscard]] Rank size() const override { return engine_.size(); }
  [[nodiscard]] const EngineConfig& config() const override { return engine_.config(); }
  [[nodiscard]] Rank node_of(Rank rank) const override { return engine_.node_of(rank); }
  Request isend(ConstBytes data, Envelope to, SendOptions options) override {
    return engine_.isend(data, to, options);
  }
  Request irecv(Bytes buffer, Envelope from) override { return engine_.irecv(buffer, from); }
  Request imrecv(Bytes buffer, Message claimed) override { return engine_.imrecv(buffer, claimed); }
  Request start(std::unique_ptr<Operation> operation) override {
    return engine_.start(std::move(operation));
  }
  void cancel(Request request) override { engine_.cancel(request); }
  void progress(std::span<const Request> tested) override { engine_.progress(tested); }
  std::optional<Status> iprobe(Envelope from, Message* claim) override {
    return engine_.iprobe(from, claim);
  }
  [[nodiscard]] std::optional<Status> status(Request request) override {
    return engine_.status(request);
  }
  Status release(Request request) override { return engine_.release(request); }
  void detach(Request request) override { engine_.detach(request); }
  void forget_memory(ConstBytes memory) override { engine_.forget_memory(memory); }
  [[nodiscard]] OneSided& one_sided() override { return engine_.one_sided(); }
  [[nodiscard]] Picoseconds now() override { return engine_.now(); }
  void charge(Work work, std::size_t units) override { engine_.charge(work, units); }
  void compute(Picoseconds cpu_time) override { engine_.compute(cpu_time); }
  void sleep(Picoseconds duration) override { engine_.sleep(duration); }
  [[nodiscard]] Footprint footprint() override { return engine_.footprint(); }
  [[nodiscard]] std::string describe_wait() override { return engine_.describe_wait(); }
  void annotate(const Annotation& annotation) override { engine_.annotate(annotation); }

 private:
  struct Waiter;

  void take_turn();
  void give_up_turn();
  void meet_other_threads() const;
  void await(Waiter& waiter);
  void poll_for_all(const Waiter& own);
  void pause(const Waiter& own, Nap nap);
  [[nodiscard]] bool check(Waiter& waiter);
  void end_finished_waits();
  void list_awaited();
  [[nodiscard]] Counters without_own_probes(Counters counters) const;

  /// How deep the calling thread is in the library.
  static inline constinit thread_local int depth = 0;

  Endpoint& engine_;
  launch::FairLock turn_;
  const launch::SimulatedCpu* simulated_;

  /// Those whose waits are not over, and all that they wait for.
  std::vector<Waiter*> waiters_;
  std::vector<Request> awaited_;
  std::vector<Rank> probed_;
  std::atomic<int> waiting_threads_ = 0;
  bool has_poller_ = false;
  bool poller_naps_ = false;
  /// Made on behalf of blocking probes, which the engine would not count.
  std::uint64_t own_missed_probes_ = 0;
};

}  // namespace pollab::mpi
