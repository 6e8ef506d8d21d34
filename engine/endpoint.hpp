// A rank's view of the engine. Workloads, collectives and the MPI interface are written against
// this, so they are compiled once and run on every fabric.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "pollab/engine/annotation.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/counters.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/scratch_pool.hpp"
#include "pollab/engine/traffic.hpp"
#include "pollab/engine/types.hpp"

namespace pollab {

/// A send, receive or operation under way. It lives until `release` or `detach`.
using Request = struct RequestState*;
/// A message that a matching probe has taken out of the unexpected queue.
using Message = struct UnexpectedMessage*;

struct Status {
  enum class Outcome : std::uint8_t { ok, truncated, cancelled };

  Rank source = any_source;
  Tag tag = any_tag;
  std::size_t bytes = 0;  ///< What was stored, or for a probe the whole message.
  Outcome outcome = Outcome::ok;
};

struct alignas(4) SendOptions {
  /// Complete only once a receive has matched.
  bool synchronous = false;
  /// Overrides engine.signal: whether this message's packets interrupt a progress thread.
  std::optional<bool> signal;
};

/// What `Endpoint::nap` needs to know, so that it misses no event.
struct Nap {
  std::uint32_t ticket = 0;
  Picoseconds deadline = never;
};

class Endpoint;
class OneSided;

/// Work of several steps that the engine advances as its requests complete, such as a collective.
class Operation {
 public:
  virtual ~Operation() = default;
  /// Goes as far as it can without waiting, through `endpoint` alone: this may be the progress
  /// thread. Returns a request of its own to be called again after, or null when it has finished.
  virtual Request advance(Endpoint& endpoint) = 0;
};

/// One application thread uses an endpoint at a time. A peer or tag out of range throws RunError.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  [[nodiscard]] virtual Rank rank() const = 0;
  [[nodiscard]] virtual Rank size() const = 0;
  [[nodiscard]] virtual const EngineConfig& config() const = 0;
  /// Ranks with the same number share a node. Nodes are numbered from zero, without gaps.
  [[nodiscard]] virtual Rank node_of(Rank rank) const { return rank; }

  // Starting work. The buffer belongs to the engine until the request is complete.
  virtual Request isend(ConstBytes data, Envelope to, SendOptions options = {}) = 0;
  virtual Request irecv(Bytes buffer, Envelope from) = 0;
  virtual Request imrecv(Bytes buffer, Message claimed) = 0;
  virtual Request start(std::unique_ptr<Operation> operation) = 0;
  /// Asks to withdraw a send or receive. It must still be waited for; its status gives the answer.
  virtual void cancel(Request request) = 0;

  // Making progress. Null entries in a list of requests are passed over.
  /// One polling pass, on behalf of the requests that the caller is testing.
  virtual void progress(std::span<const Request> tested = {}) = 0;
  virtual void wait_all(std::span<const Request> requests) = 0;
  /// The index of a complete request, or the list's size if all are null.
  virtual std::size_t wait_any(std::span<const Request> requests) = 0;
  /// With `claim`, a message that is found can be received only through that handle.
  virtual std::optional<Status> iprobe(Envelope from, Message* claim = nullptr) = 0;
  virtual Status probe(Envelope from, Message* claim = nullptr) = 0;

  // Ending work. None of these polls.
  /// The status of a complete request, or nothing.
  [[nodiscard]] virtual std::optional<Status> status(Request request) = 0;
  /// Frees a complete request.
  virtual Status release(Request request) = 0;
  /// Frees a request as soon as it is complete.
  virtual void detach(Request request) = 0;
  /// Says that memory is about to be freed, so that its cached registrations are dropped.
  virtual void forget_memory(ConstBytes memory) = 0;
  /// Finishes this rank's sends, and keeps serving its peers until all of them have called this.
  virtual void finalize() = 0;

  /// Under fast_path = adaptive, grants the rings that peers would have earned by sending `factor`
  /// times their packets so far. The busiest go first, as they would have.
  virtual void fast_forward(double /*factor*/) {}

  // Time, as the fabric tells it.
  [[nodiscard]] virtual Picoseconds now() = 0;
  virtual void charge(Work work, std::size_t units) = 0;
  virtual void compute(Picoseconds cpu_time) = 0;
  virtual void sleep(Picoseconds duration) = 0;

  // Reports.
  [[nodiscard]] virtual Counters counters() = 0;
  [[nodiscard]] virtual Footprint footprint() = 0;
  /// For a rank that has stopped: a line for each thing that it waits for, and for each unpolled
  /// ring that holds data. Empty if it only waits for others to finalize. It takes no lock.
  [[nodiscard]] virtual std::string describe_wait() = 0;

  Status wait(Request request) {
    wait_all({&request, 1});
    return release(request);
  }
  /// Releases the request if it is complete, after at most one pass.
  std::optional<Status> test(Request request) {
    if (!status(request)) progress({&request, 1});
    if (!status(request)) return std::nullopt;
    return release(request);
  }
  virtual void send(ConstBytes data, Envelope to, SendOptions options = {}) {
    wait(isend(data, to, options));
  }
  virtual Status recv(Bytes buffer, Envelope from) { return wait(irecv(buffer, from)); }

  /// As `counters`. It also hands over what this rank has sent since the last such call.
  [[nodiscard]] virtual Counters counters_and_traffic(TrafficCells& /*sent*/) { return counters(); }
  /// Only a fabric that records the critical path listens.
  virtual void annotate(const Annotation& /*annotation*/) {}
  /// The critical path is also given by phase. A name may be used again and again.
  void name_phase(std::string_view name) { annotate({.name = name}); }

  /// Windows, and access to them: see one_sided.hpp.
  [[nodiscard]] virtual OneSided& one_sided() {
    throw RunError{"this endpoint has no one-sided operations"};
  }

  // For threads that take turns at the endpoint, of which one sleeps for all.
  /// Looks everywhere on behalf of these requests, and of probes for these sources. Returns a nap
  /// if there was nothing to do.
  virtual std::optional<Nap> prepare_nap(std::span<const Request> awaited,
                                         std::span<const Rank> /*probed*/) {
    progress(awaited);
    return std::nullopt;
  }
  /// Sleeps as `engine.wait = block` does. Another thread may use the endpoint meanwhile.
  virtual void nap(Nap /*prepared*/) {}
  virtual void end_nap() {}

  /// Frees complete requests, for a caller that has read their statuses in place.
  virtual void release_all(std::span<const Request> requests) {
    for (const Request request : requests) release(request);
  }

  /// A count that grows whenever a request completes. Null if other threads use the endpoint.
  [[nodiscard]] virtual const std::uint64_t* completion_count() const { return nullptr; }

  /// A temporary buffer for messages. Giving it back takes the place of `forget_memory`.
  [[nodiscard]] ScratchBlock borrow(std::size_t bytes) { return scratch_.take(*this, bytes); }
  void give_back(ScratchBlock block) { scratch_.give_back(*this, std::move(block)); }

 private:
  ScratchPool scratch_;
};

}  // namespace pollab
