// A rank's line to the rest of its job, before and beside the fabric.
//
// A thread of its own listens to the job's coordinator. If any rank fails or dies, that thread ends
// this process with status 1, so no call here or in a fabric needs a timeout for a lost peer.
#pragma once

#include <chrono>
#include <cstring>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/launch/placement.hpp"
#include "pollab/launch/vitals.hpp"
#include "pollab/launch/welcome.hpp"
#include "pollab/launch/working_set.hpp"

namespace pollab::launch {

class Monitor;

class Bootstrap {
 public:
  /// Joins the job that `run_program` started this process for. Null if there is none. The calling
  /// thread keeps room for the program's other threads: see `confine_program`.
  static std::unique_ptr<Bootstrap> join_inherited();

  /// Joins through a socket to the coordinator. Call it on the application's thread.
  explicit Bootstrap(int socket);
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  ~Bootstrap();

  [[nodiscard]] Rank rank() const;
  [[nodiscard]] Rank size() const;
  [[nodiscard]] const Placement& placement() const;
  /// Whether this machine runs more of the job's threads than it has cores for them.
  [[nodiscard]] bool crowded() const;
  /// Time zero, the same for all ranks of a machine.
  [[nodiscard]] std::chrono::steady_clock::time_point epoch() const;
  /// Program::settings.
  [[nodiscard]] const std::string& settings() const;
  [[nodiscard]] Vitals& vitals();
  /// Null except on the simulated device.
  [[nodiscard]] const Meter* meter() const { return meter_ ? &*meter_ : nullptr; }
  /// What `Endpoint::compute` goes over. It is empty unless `run_job` has filled it.
  [[nodiscard]] WorkingSet& working_set() { return working_set_; }
  [[nodiscard]] const Locality& locality() const { return welcome_.seat.locality; }
  /// Moves the calling thread to the rank's own core, if it has one.
  void pin_application_thread() const;
  /// Moves the calling thread to the core that was set aside for the progress thread, if one was.
  void pin_progress_thread() const;

  /// Leaves a record with the coordinator, once for each name.
  void publish(const std::string& name, std::string bytes);
  /// Waits until the peer has published. Any thread may call it, and each call is a round trip.
  [[nodiscard]] std::string look_up(Rank peer, const std::string& name);

  template <class T>
  requires std::is_trivially_copyable_v<T>
  void publish_value(const std::string& name, const T& value) {
    publish(name, to_bytes(std::vector<T>{value}));
  }
  template <class T>
  requires std::is_trivially_copyable_v<T> T look_up_value(Rank peer, const std::string& name) {
    return from_bytes<T>(look_up(peer, name)).at(0);
  }

  /// All ranks make these calls in the same order.
  void barrier();
  /// Every rank's bytes, in rank order. That is N squared bytes through the coordinator, so a
  /// backend for large jobs publishes and looks up instead.
  std::vector<std::string> allgather(std::string mine);

  template <class T>
  requires std::is_trivially_copyable_v<T> std::vector<T> allgather_values(const T& mine) {
    std::vector<T> values;
    for (const std::string& bytes : allgather({reinterpret_cast<const char*>(&mine), sizeof(T)})) {
      std::memcpy(&values.emplace_back(), bytes.data(), sizeof(T));
    }
    return values;
  }

  /// Adds to JobResult::notes, unless another rank has said the same.
  void note(std::string sentence);
  /// Names the endpoint that a hang report asks. It must live until `finish` returns.
  void watch(Endpoint& endpoint);
  /// Sends this rank's part of the hang report, once.
  void describe_wait();

  /// Hands in the rank's report, after `Endpoint::finalize`. It returns when all ranks have, and
  /// the fabric may then be destroyed.
  void finish(std::string report);
  /// Ends the job from any thread. The diagnosis is "rank N: " and then `cause`.
  [[noreturn]] void abort(const std::string& cause, int exit_status = 1);
  /// The same, but an InputError is thrown again by the `run_job` or `run_program` at the top.
  [[noreturn]] void fail(const std::exception& error);

 private:
  Welcome welcome_;
  std::optional<Meter> meter_;
  WorkingSet working_set_;
  std::unique_ptr<Monitor> monitor_;
};

}  // namespace pollab::launch
