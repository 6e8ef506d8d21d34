// How far the runs that are being made together have come.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "pollab/experiments/scenario/point.hpp"
#include "pollab/job/run_watch.hpp"

namespace pollab {

struct BatchState {
  std::size_t runs = 0;
  std::size_t ended = 0;
  std::chrono::steady_clock::time_point began;
  /// Of all the work, from 0 to 1. Absent until a run has ended or has said how far it is.
  std::optional<double> share_done;
  /// If just one simulation is under way.
  std::optional<Picoseconds> simulated_time;
};

/// A process has one at a time. It does nothing unless `run_watch` has a tick.
class BatchWatch {
 public:
  BatchWatch(std::size_t runs, const std::function<Point(std::size_t)>& point_at, Backend backend);
  BatchWatch(const BatchWatch&) = delete;
  BatchWatch& operator=(const BatchWatch&) = delete;
  ~BatchWatch();

  /// Just before the run, or its process, starts.
  void begin(std::size_t position);
  /// A run that never began counts for no work.
  void end(std::size_t position);

  [[nodiscard]] static std::optional<BatchState> current_state();

 private:
  [[nodiscard]] BatchState state() const;

  static inline const BatchWatch* current_ = nullptr;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  bool simulates_;
  std::vector<double> work_;  ///< Of each run. Only the ratios matter.
  double all_work_ = 0;
  double ended_work_ = 0;
  std::size_t ended_ = 0;
  /// A real run's gauge is null, since keeping it would disturb the run.
  std::map<std::size_t, std::shared_ptr<RunGauge>> running_;
};

}  // namespace pollab
