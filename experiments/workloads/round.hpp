// Traffic in which every member does the same, cut into steps so that a workload can choose what to
// time and what to put between them.
#pragma once

#include <vector>

#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {

class Round {
 public:
  explicit Round(Session& session) : session_(session) {}
  virtual ~Round() = default;

  /// One iteration. Returns the time from the first post until all is complete, with `compute`
  /// spent between the posts and the wait.
  Picoseconds play(Iteration iteration, Picoseconds compute = {});
  /// The warm-up and the timed iterations, with nothing between them.
  void run();
  /// How many this rank receives in one iteration.
  [[nodiscard]] virtual std::uint64_t payloads() const = 0;

 protected:
  Session& session_;

 private:
  virtual void fill(Iteration iteration) = 0;
  virtual void post() = 0;
  virtual void wait() = 0;
  virtual void check(Iteration iteration) = 0;
};

/// Sends to one rank and receives from another, in each of several directions at once.
class NeighbourRound final : public Round {
 public:
  struct Direction {
    Rank to = 0;
    Rank from = 0;
  };

  NeighbourRound(Session& session, std::size_t direction_count);
  [[nodiscard]] std::uint64_t payloads() const override { return directions.size(); }

  /// Set before the first iteration. They may change between any two.
  std::vector<Direction> directions;

 private:
  void fill(Iteration iteration) override;
  void post() override;
  void wait() override;
  void check(Iteration iteration) override;

  Bytes out_;
  Bytes in_;
  std::vector<Request> requests_;  ///< The receives, and then the sends.
  std::vector<Status> statuses_;
};

/// A sum of 64-bit words.
class AllreduceRound final : public Round {
 public:
  explicit AllreduceRound(Session& session)
      : Round(session), input_(session.allocate()), result_(session.allocate()) {}
  [[nodiscard]] std::uint64_t payloads() const override { return 1; }
  [[nodiscard]] static Demand demand(const WorkloadConfig& config, const JobSpec& spec);

 private:
  void fill(Iteration iteration) override;
  void post() override;
  void wait() override { session_.endpoint.wait(request_); }
  void check(Iteration iteration) override;

  Bytes input_;
  Bytes result_;
  Request request_ = nullptr;
};

class AlltoallRound final : public Round {
 public:
  explicit AlltoallRound(Session& session);
  [[nodiscard]] std::uint64_t payloads() const override {
    return static_cast<std::uint64_t>(session_.size - 1);
  }
  [[nodiscard]] static Demand demand(const WorkloadConfig& config, const JobSpec& spec);

 private:
  void fill(Iteration iteration) override;
  void post() override;
  void wait() override { session_.endpoint.wait(request_); }
  void check(Iteration iteration) override;
  [[nodiscard]] Payload block(Rank from, Rank to, Iteration iteration) const;

  Bytes input_;
  Bytes result_;
  Request request_ = nullptr;
};

}  // namespace pollab::workloads
