// Runs the epochs of a program, and knows from outside the engine what its windows must hold.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "pollab/engine/one_sided.hpp"
#include "pollab/tools/check/failure.hpp"
#include "pollab/tools/check/program.hpp"

namespace pollab::check {

class WindowChecker {
 public:
  WindowChecker(const Program& program, Verdict& verdict) : program_(program), verdict_(verdict) {}

  /// For each rank, before any has begun. A barrier would give the strategies reasons to poll.
  void open(Endpoint& endpoint);
  void run_epoch(std::size_t index, Endpoint& endpoint);
  /// Once all ranks have finished.
  [[nodiscard]] std::optional<Failure> fault_in_memory();

 private:
  /// A rank's part of the window.
  struct Target final : WindowServer {
    std::vector<std::byte> serve(Endpoint& endpoint, Rank origin, ConstBytes question) override;

    WindowChecker* checker = nullptr;
    Rank rank = 0;
    /// The counter, and then areas of `area_bytes`.
    std::vector<std::uint64_t> memory;
    std::size_t area_bytes = 0;
    RemoteAddress exposed;

    // What must be so.
    std::vector<std::byte> guarded;  ///< The area that the lock guards.
    std::map<Rank, LockMode> holders;
    std::uint64_t increments = 0;
    std::set<std::uint64_t> counts_seen;
    std::map<Rank, std::uint64_t> least_count;  ///< That an origin may see next.
    std::map<Rank, std::uint64_t> questions_put;
    std::map<Rank, std::uint64_t> questions_served;

    [[nodiscard]] std::size_t offset_of(std::size_t area) const {
      return sizeof(std::uint64_t) + area * area_bytes;
    }
    [[nodiscard]] Bytes area(std::size_t index) {
      return std::as_writable_bytes(std::span{memory}).subspan(offset_of(index), area_bytes);
    }
  };
  class EpochRun;

  const Program& program_;
  Verdict& verdict_;
  std::map<Rank, Target> targets_;
};

}  // namespace pollab::check
