// Hears what one rank's threads do, and adds up the paths of the spans that its program times.
#pragma once

#include <memory>
#include <optional>

#include "pollab/backends/sim/path/expectations.hpp"
#include "pollab/backends/sim/path/thread_path.hpp"
#include "pollab/engine/annotation.hpp"

namespace pollab::sim {

class PathRecorder;
struct WorkRequest;

/// It only reads clocks, so it cannot change a simulated time. `self` is the running thread.
class RankRecorder {
 public:
  /// `progress` may be null.
  RankRecorder(PathRecorder& job, const Thread& application, const Thread* progress);

  void annotate(const Annotation& annotation);
  /// What the thread has done so far came before all that it does next.
  [[gnu::noinline]] void catch_up(const Thread& self) { path_of(self).catch_up(); }

  // The application's own time.
  void before_computing(Picoseconds duration);
  void after_computing();
  void before_sleeping(Picoseconds duration);
  void after_sleeping();

  void on_request(const Thread& self) {
    if (path_of(self).is_waiting()) stop_waiting(path_of(self), PathPart::empty_polls);
  }
  /// `first_unread` is the date of the first entry in the completion queue.
  [[gnu::noinline]] void on_post(const Thread& self, WorkRequest& request,
                                 Picoseconds first_unread);

  [[gnu::noinline]] void before_poll(const Thread& self, Picoseconds first_unread);
  /// The application's test has found nothing, and further tests may have been skipped since.
  [[gnu::noinline]] void after_empty_test();
  /// The engine takes what has been visible since that date.
  [[gnu::noinline]] void on_found(const Thread& self, const WorkRequest* request,
                                  Picoseconds visible_at);
  void on_woken(const Thread& self, Picoseconds event_at);
  /// A completion of that date would be the end of this journey, whose request may be gone by then.
  [[gnu::noinline]] void expect(Picoseconds date, const WorkRequest& request);

  void before_lock(const Thread& self) { path_of(self).begin_wait(); }
  void after_lock(const Thread& self, bool has_waited);
  void before_unlock(const Thread& self);

  /// When the open span began.
  [[nodiscard]] std::optional<Picoseconds> span_begin() const { return span_begin_; }
  [[nodiscard]] RankPath take_sums() { return std::move(sums_); }

  // What to bring into the host's caches.
  void prefetch_for_acknowledgement() const { prefetch_bytes(&expected_, sizeof expected_); }

 private:
  struct SecondThread {
    ThreadPath path;
    /// Where each thread's work ended when it last gave up the lock.
    PathEnd of_application;
    PathEnd of_progress;
  };

  [[nodiscard]] ThreadPath& path_of(const Thread& self) {
    return &self == &application_ ? path_ : progress_->path;
  }
  void stop_waiting(ThreadPath& path, PathPart polls);
  void begin_own_work(Picoseconds duration);
  void follow_expected(ThreadPath& path, Picoseconds date);
  void end_span(Picoseconds counted, bool counts_its_beginning);
  RankPath::Phase& sums_of(PhaseId phase);

  PathRecorder& job_;
  const Thread& application_;
  ThreadPath path_;
  std::unique_ptr<SecondThread> progress_;
  /// What the application has computed since a test found nothing, while that counts as waiting.
  std::optional<Picoseconds> computed_since_test_;
  Expectations expected_;

  std::optional<Picoseconds> span_begin_;
  /// In the open span, by phase.
  std::vector<Picoseconds> own_time_;
  RankPath sums_;
};

}  // namespace pollab::sim
