// The loop of a server that looks for work with non-blocking probes.
#pragma once

#include "pollab/experiments/workloads/session.hpp"

namespace pollab::workloads {

class Prober {
 public:
  explicit Prober(Session& session) : session_(session), last_source_(session.rank) {}

  /// Probes, as workload.probe says, until there is a message in the context, and receives it.
  Status receive_next(Bytes buffer, Context context) {
    Message found = nullptr;
    while (!session_.endpoint.iprobe({next_source(), any_tag, context}, &found)) ++empty_probes_;
    return session_.endpoint.wait(session_.endpoint.imrecv(buffer, found));
  }

  void work() {
    if (session_.config.work > Picoseconds{0}) session_.endpoint.compute(session_.config.work);
  }

  void give_empty_probes() {
    session_.give(Extra::empty_probes, static_cast<double>(empty_probes_));
  }

 private:
  Rank next_source() {
    if (session_.config.probe == ProbeStyle::wildcard) return any_source;
    do {
      last_source_ = (last_source_ + 1) % session_.size;
    } while (last_source_ == session_.rank);
    return last_source_;
  }

  Session& session_;
  Rank last_source_;
  std::uint64_t empty_probes_ = 0;
};

/// The form of probe-loop in which every rank requests and replies.
void run_request_reply(Session& session);

}  // namespace pollab::workloads
