#include "pollab/experiments/sweep/workers.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <list>
#include <memory>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/sweep/batch_watch.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/experiments/sweep/worker.hpp"

namespace pollab {
namespace {

struct Task {
  std::size_t position = 0;
  std::uint64_t bytes = 0;
  std::unique_ptr<Worker> worker;
};

using Tasks = std::list<Task>;

RunOutcome too_big(std::uint64_t bytes, std::uint64_t memory_bytes) {
  return {.status = JobStatus::error,
          .diagnosis = fmt::format("out of memory: this run needs about {:.0f} MiB, and {:.0f} MiB "
                                   "are at hand; use fewer ranks or bytes, or a larger machine",
                                   mebibytes(bytes), mebibytes(memory_bytes))};
}

Tasks::iterator wait_for_one(Tasks& running) {
  std::vector<pollfd> watched;
  for (const Task& task : running) watched.push_back({task.worker->descriptor(), POLLIN, 0});
  const RunWatch& watch = run_watch();
  const int timeout_ms = watch.tick ? static_cast<int>(watch.interval.count()) : -1;
  while (poll(watched.data(), watched.size(), timeout_ms) <= 0) {
    if (watch.tick) watch.tick();
  }
  const auto ended = std::find_if(watched.begin(), watched.end(),
                                  [](const pollfd& each) { return each.revents != 0; });
  return std::next(running.begin(), ended - watched.begin());
}

}  // namespace

void run_points(std::size_t count, const std::function<Point(std::size_t)>& point_at,
                Backend backend, const Resources& resources,
                const std::function<void(std::size_t, RunOutcome)>& finished) {
  const bool parallel = backend->capabilities.shares_machine && resources.jobs > 1 && count > 1;
  BatchWatch watch{count, point_at, backend};
  const auto end = [&](std::size_t position, RunOutcome outcome) {
    watch.end(position);
    finished(position, std::move(outcome));
  };
  Tasks waiting;
  for (std::size_t position = 0; position < count; ++position) {
    const Point point = point_at(position);
    const std::uint64_t bytes = estimate_point_bytes(point, backend);
    if (bytes > resources.memory_bytes) {
      end(position, too_big(bytes, resources.memory_bytes));
    } else if (parallel) {
      waiting.push_back({position, bytes});
    } else {
      watch.begin(position);
      end(position, run_point(point, backend));
    }
  }

  // The largest take longest, so they start first and the small ones fill the gaps at the end.
  waiting.sort([](const Task& left, const Task& right) { return left.bytes > right.bytes; });
  Tasks running;
  std::uint64_t free_bytes = resources.memory_bytes;
  while (!waiting.empty() || !running.empty()) {
    const auto next = std::find_if(waiting.begin(), waiting.end(),
                                   [&](const Task& task) { return task.bytes <= free_bytes; });
    if (next != waiting.end() && running.size() < resources.jobs) {
      watch.begin(next->position);
      next->worker = std::make_unique<Worker>(point_at(next->position), backend);
      free_bytes -= next->bytes;
      running.splice(running.end(), waiting, next);
    } else {
      const auto ended = wait_for_one(running);
      end(ended->position, ended->worker->collect());
      free_bytes += ended->bytes;
      running.erase(ended);
    }
  }
}

}  // namespace pollab
