#include "pollab/backends/sim/path/rank_recorder.hpp"

#include "pollab/backends/sim/path/recorder.hpp"

namespace pollab::sim {
namespace {

/// A loop that computes for longer between two tests has work to do, and is not just waiting.
constexpr Picoseconds longest_gap_in_wait = std::chrono::microseconds{2};

double in_microseconds(Picoseconds time) {
  return std::chrono::duration<double, std::micro>{time}.count();
}

}  // namespace

RankRecorder::RankRecorder(PathRecorder& job, const Thread& application, const Thread* progress)
    : job_(job), application_(application), path_(application, job.history) {
  if (progress != nullptr)
    progress_ = std::make_unique<SecondThread>(SecondThread{.path = {*progress, job.history}});
}

void RankRecorder::annotate(const Annotation& annotation) {
  using Kind = Annotation::Kind;
  if (annotation.kind == Kind::phase) {
    path_.catch_up();
    path_.phase = job_.phase_named(annotation.name, application_.now());
    return job_.tidy_up(application_);
  }
  stop_waiting(path_, PathPart::empty_polls);
  if (annotation.kind == Kind::begin_span) {
    span_begin_ = application_.now();
    own_time_.clear();
  } else if (annotation.kind == Kind::forget_spans) {
    span_begin_.reset();
    sums_ = {};
  } else if (span_begin_) {
    end_span(annotation.counted, annotation.kind == Kind::end_span_at);
    span_begin_.reset();
  }
}

void RankRecorder::end_span(Picoseconds counted, bool counts_its_beginning) {
  ++sums_.spans;
  const Picoseconds length = application_.now() - *span_begin_;
  if (length <= Picoseconds{0}) return;
  const double share = in_microseconds(counted) / in_microseconds(length);
  const double weight = counts_its_beginning ? 1 : share;
  const Picoseconds end = *span_begin_ + (counts_its_beginning ? counted : length);
  PathHistory::trace_back(path_.end(), *span_begin_, end, [&](const PathStretch& stretch) {
    sums_of(stretch.phase).parts[stretch.part] += weight * in_microseconds(stretch.duration);
  });
  for (std::size_t phase = 0; phase < own_time_.size(); ++phase)
    sums_of(static_cast<PhaseId>(phase)).own_computing_us +=
        share * in_microseconds(own_time_[phase]);
}

RankPath::Phase& RankRecorder::sums_of(PhaseId phase) {
  if (phase >= sums_.phases.size()) sums_.phases.resize(std::size_t{phase} + 1);
  return sums_.phases[phase];
}

void RankRecorder::stop_waiting(ThreadPath& path, PathPart polls) {
  path.end_wait(polls);
  if (&path == &path_) computed_since_test_.reset();
}

void RankRecorder::begin_own_work(Picoseconds duration) {
  stop_waiting(path_, PathPart::empty_polls);
  if (!span_begin_) return;
  if (path_.phase >= own_time_.size()) own_time_.resize(std::size_t{path_.phase} + 1);
  own_time_[path_.phase] += duration;
}

void RankRecorder::before_computing(Picoseconds duration) {
  if (!computed_since_test_ || *computed_since_test_ + duration > longest_gap_in_wait)
    return begin_own_work(duration);
  *computed_since_test_ += duration;
  path_.catch_up();
}

void RankRecorder::after_computing() {
  path_.catch_up_as(PathPart::computing, PathPart::sleeping);
  job_.tidy_up(application_);
}

// A program that sleeps between tests waits. One that sleeps otherwise keeps its peers waiting just
// as if it computed.
void RankRecorder::before_sleeping(Picoseconds duration) {
  computed_since_test_ ? path_.catch_up() : begin_own_work(duration);
}

void RankRecorder::after_sleeping() {
  path_.catch_up_as(PathPart::sleeping,
                    path_.is_waiting() ? PathPart::sleeping : PathPart::computing);
  job_.tidy_up(application_);
}

void RankRecorder::on_post(const Thread& self, WorkRequest& request, Picoseconds first_unread) {
  ThreadPath& path = path_of(self);
  stop_waiting(path, PathPart::empty_polls);
  expected_.forget_before(std::min(self.now(), first_unread));
  job_.begin_journey(request, {.posted = path.end(), .phase = path.phase});
  job_.tidy_up(self);
}

void RankRecorder::before_poll(const Thread& self, Picoseconds first_unread) {
  path_of(self).begin_wait();
  expected_.forget_before(std::min(self.now(), first_unread));
  job_.tidy_up(self);
}

void RankRecorder::after_empty_test() {
  path_.catch_up_as(PathPart::scan, PathPart::scan);
  computed_since_test_ = Picoseconds{0};
}

void RankRecorder::on_found(const Thread& self, const WorkRequest* request,
                            Picoseconds visible_at) {
  ThreadPath& path = path_of(self);
  if (!path.is_waiting()) return;
  if (request == nullptr) {
    follow_expected(path, visible_at);
  } else if (path.was_waiting_at(visible_at)) {
    path.follow(job_.journey_of(*request), visible_at);
  }
  stop_waiting(path, PathPart::scan);
}

// The first thing that it then reads may have lain there for long, without waking it.
void RankRecorder::on_woken(const Thread& self, Picoseconds event_at) {
  follow_expected(path_of(self), event_at);
}

void RankRecorder::follow_expected(ThreadPath& path, Picoseconds date) {
  if (!path.was_waiting_at(date)) return;
  if (const Journey* cause = expected_.find(date)) path.follow(*cause, date);
}

void RankRecorder::expect(Picoseconds date, const WorkRequest& request) {
  expected_.add(date, job_.journey_of(request));
}

// The application may find its request complete without ever having waited for the lock. The
// progress thread is moved by messages, so the application only counts where it was in the way.
void RankRecorder::after_lock(const Thread& self, bool has_waited) {
  const bool is_application = &self == &application_;
  const PathEnd& other = is_application ? progress_->of_progress : progress_->of_application;
  ThreadPath& path = path_of(self);
  if ((is_application || has_waited) && path.was_waiting_at(other.time)) path.follow(other);
  path.catch_up();
}

void RankRecorder::before_unlock(const Thread& self) {
  ThreadPath& path = path_of(self);
  path.catch_up();
  if (&self != &application_) {
    progress_->of_progress = path.end();
    return;
  }
  progress_->of_application = path.end();
  // Only here is it certain that the application has not run ahead into a later phase.
  progress_->path.phase = path.phase;
}

}  // namespace pollab::sim
