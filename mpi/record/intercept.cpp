#include "pollab/mpi/record/intercept.hpp"

#include <cstdio>
#include <cstdlib>

namespace pollab::record {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local bool is_in_mpi = false;
std::atomic<bool> recorder_is_in_use = false;
std::atomic<bool> threads_have_met = false;

}  // namespace

void start_gap(Recorder& recorder) {
  recorder.timer.start(&is_in_mpi);
}

void end_gap(Recorder& recorder) {
  const GapTimer::Gap gap = recorder.timer.stop(&is_in_mpi);
  recorder.events.add_gap(gap.awake_ns);
  recorder.events.add_gap(gap.asleep_ns, true);
}

bool Call::forward() {
  if (function_ == nullptr) {
    std::fprintf(stderr, "pollab record: the program calls %s, which its MPI library lacks\n",
                 name);
    std::abort();
  }
  result_ = forwarder_(function_, words);
  if (result_ != 0 && recorder != nullptr)
    recorder->name_call(trace::Kind::call_unknown, std::string{"an "} + name + " that failed");
  return result_ == 0;
}

int Call::handle(void (*handler)(Call&)) {
  if (std::exchange(is_in_mpi, true)) {
    forward();
    return result_;
  }
  Recorder* const running = running_recorder.load(std::memory_order_acquire);
  if (running == nullptr) {
    forward();
  } else if (recorder_is_in_use.exchange(true, std::memory_order_acquire)) {
    threads_have_met = true;
    forward();
  } else {
    recorder = running;
    end_gap(*recorder);
    if (threads_have_met.load(std::memory_order_relaxed))
      recorder->name_call(trace::Kind::call_unknown, "MPI calls from several threads at once");
    handler(*this);
    start_gap(*recorder);
    recorder_is_in_use.store(false, std::memory_order_release);
  }
  is_in_mpi = false;
  return result_;
}

}  // namespace pollab::record
