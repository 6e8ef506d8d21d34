// An engine with a progress thread. All locking is here, so an engine without one takes no lock.
//
// Whoever holds the lock makes the progress. An application that waits keeps the lock and polls for
// itself, which spares it a hand-over between threads for every message.
#pragma once

#include <exception>
#include <mutex>

#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
class ThreadedEngine final : public Endpoint, public OneSided {
 public:
  ThreadedEngine(F& fabric, const EngineConfig& config) : fabric_(fabric), engine_(fabric, config) {
    fabric_.start_thread([this] { run_thread(); });
  }
  ~ThreadedEngine() override { stop_thread(); }

  [[nodiscard]] Rank rank() const override { return engine_.rank(); }
  [[nodiscard]] Rank size() const override { return engine_.size(); }
  [[nodiscard]] const EngineConfig& config() const override { return engine_.config(); }
  [[nodiscard]] Rank node_of(Rank rank) const override { return engine_.node_of(rank); }

  Request isend(ConstBytes data, Envelope to, SendOptions options) override {
    return locked()->isend(data, to, options);
  }
  Request irecv(Bytes buffer, Envelope from) override { return locked()->irecv(buffer, from); }
  Request imrecv(Bytes buffer, Message claimed) override {
    return locked()->imrecv(buffer, claimed);
  }
  Request start(std::unique_ptr<Operation> operation) override {
    return locked()->start(std::move(operation));
  }
  void cancel(Request request) override { locked()->cancel(request); }

  void progress(std::span<const Request> tested) override { locked()->progress(tested); }
  void wait_all(std::span<const Request> requests) override { locked()->wait_all(requests); }
  std::size_t wait_any(std::span<const Request> requests) override {
    return locked()->wait_any(requests);
  }
  std::optional<Status> iprobe(Envelope from, Message* claim) override {
    return locked()->iprobe(from, claim);
  }
  Status probe(Envelope from, Message* claim) override { return locked()->probe(from, claim); }

  [[nodiscard]] std::optional<Status> status(Request request) override {
    return locked()->status(request);
  }
  Status release(Request request) override { return locked()->release(request); }
  void detach(Request request) override { locked()->detach(request); }
  void forget_memory(ConstBytes memory) override { locked()->forget_memory(memory); }
  void finalize() override {
    stop_thread();
    locked()->finalize();
  }
  void fast_forward(double factor) override { locked()->fast_forward(factor); }

  [[nodiscard]] OneSided& one_sided() override { return *this; }
  void open_window(WindowId window, WindowOptions options) override {
    locked()->open_window(window, options);
  }
  void close_window(WindowId window) override { locked()->close_window(window); }
  RemoteAddress expose(WindowId window, Bytes memory) override {
    return locked()->expose(window, memory);
  }
  void withdraw(WindowId window, RemoteAddress exposed) override {
    locked()->withdraw(window, exposed);
  }
  Request put(ConstBytes data, WindowAt to, RemoteAddress place) override {
    return locked()->put(data, to, place);
  }
  Request get(Bytes buffer, WindowAt from, RemoteAddress place) override {
    return locked()->get(buffer, from, place);
  }
  Request update(AtomicUpdate change, Bytes before, WindowAt at, RemoteAddress place) override {
    return locked()->update(change, before, at, place);
  }
  Request ask(std::vector<std::byte> question, Bytes answer, WindowAt at) override {
    return locked()->ask(std::move(question), answer, at);
  }
  Request tell(std::vector<std::byte> question, WindowAt at) override {
    return locked()->tell(std::move(question), at);
  }
  Request flush(WindowAt at) override { return locked()->flush(at); }
  Request lock(WindowAt at, LockMode mode) override { return locked()->lock(at, mode); }
  Request unlock(WindowAt at) override { return locked()->unlock(at); }

  [[nodiscard]] Picoseconds now() override { return engine_.now(); }
  void charge(Work work, std::size_t units) override { engine_.charge(work, units); }
  void compute(Picoseconds cpu_time) override { engine_.compute(cpu_time); }
  void sleep(Picoseconds duration) override { engine_.sleep(duration); }

  [[nodiscard]] Counters counters() override { return locked()->counters(); }
  [[nodiscard]] Footprint footprint() override { return locked()->footprint(); }
  [[nodiscard]] std::string describe_wait() override { return engine_.describe_wait(); }
  [[nodiscard]] Counters counters_and_traffic(TrafficCells& sent) override {
    return locked()->counters_and_traffic(sent);
  }
  void annotate(const Annotation& annotation) override { engine_.annotate(annotation); }

  std::optional<Nap> prepare_nap(std::span<const Request> awaited,
                                 std::span<const Rank> probed) override {
    return locked()->prepare_nap(awaited, probed);
  }
  void nap(Nap prepared) override { engine_.nap(prepared); }
  void end_nap() override { locked()->end_nap(); }

 private:
  /// Holds the lock until the end of the expression that calls through it.
  struct Locked {
    std::unique_lock<F> lock;
    Engine<F>* engine;

    Engine<F>* operator->() const { return engine; }
  };

  Locked locked() {
    Locked access{std::unique_lock{fabric_}, &engine_};
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    return access;
  }

  void run_thread() {
    while (take_turn()) {
    }
  }

  /// Handles one hit at most, so that a flood cannot keep the application out. False means stop.
  bool take_turn() {
    std::unique_lock held{fabric_};
    if (stopping_) return false;
    std::exception_ptr caught;
    try {
      if (engine_.config().progress_thread == ProgressThread::polling) {
        engine_.poll({.until_lock_wanted = true});
      } else if (const std::optional<EventTicket> ticket = engine_.prepare_to_sleep()) {
        const Picoseconds deadline = engine_.wake_deadline();
        held.unlock();
        fabric_.wait_event(*ticket, deadline);
      }
      return true;
    } catch (const std::exception&) {
      caught = std::current_exception();
    }
    // Outside the handler, because simulated threads share the state of exceptions in flight.
    if (!held.owns_lock()) held.lock();
    failure_ = caught;
    return false;
  }

  void stop_thread() {
    if (stopping_) return;
    {
      const std::unique_lock held{fabric_};
      stopping_ = true;
      fabric_.raise_event();
    }
    fabric_.join_thread();
  }

  F& fabric_;
  Engine<F> engine_;
  bool stopping_ = false;
  /// What ended the thread. The application's next call throws it.
  std::exception_ptr failure_;
};

}  // namespace pollab
