#include "pollab/launch/coordinator.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "pollab/job/hang_report.hpp"
#include "pollab/launch/welcome.hpp"

namespace pollab::launch {
namespace {

class Coordinator {
 public:
  Coordinator(const std::vector<ControlLine*>& lines, const EngineConfig& config, Welcome welcome)
      : lines_(lines), config_(config), welcome_(std::move(welcome)), members_(lines.size()) {}

  JobEnding run() {
    ending_.result.job.ranks_per_node = welcome_.placement.most_ranks_per_node();
    while (!everyone([](const Member& member) { return member.ended; })) {
      for (Arrival& arrival : await_messages(lines_)) hear(arrival.line, arrival.message);
      if (stage_ == Stage::running) check_for_deserters();
      count_silence();
      if (stage_ == Stage::running) check_for_hang();
      if (stage_ == Stage::describing) check_descriptions();
    }
    if (!ending_.result.joined) fail("the program ended without joining the job", 0);
    if (has_failed()) ending_.result.job.reports.clear();
    return ending_;
  }

 private:
  using Kind = ControlMessage::Kind;
  using Clock = std::chrono::steady_clock;
  enum class Stage : std::uint8_t { running, describing, finished, stopping };

  struct Member {
    bool joined = false;
    bool stuck = false;
    bool ended = false;
    std::chrono::nanoseconds silence{0};
    /// Its part of the exchange under way.
    std::optional<ControlMessage> offer;
    std::optional<std::string> description;
  };

  static std::string name_of(std::size_t rank) { return "rank " + std::to_string(rank); }

  template <class Predicate>
  [[nodiscard]] bool everyone(Predicate holds) const {
    return std::all_of(members_.begin(), members_.end(), holds);
  }
  [[nodiscard]] bool has_failed() const { return ending_.result.job.status != JobStatus::ok; }

  void tell_all(const ControlMessage& message) {
    for (ControlLine* line : lines_) {
      if (line != nullptr) line->send(message);
    }
  }

  void hear(std::size_t rank, ControlMessage& message) {
    Member& member = members_[rank];
    member.silence = {};
    switch (message.kind) {
      case Kind::hello:
        ending_.result.joined = true;
        if (message.number != protocol_version)
          return refuse("the program is linked against another version of pollab; rebuild it");
        if (std::exchange(member.joined, true))
          return refuse(name_of(rank) + " started a second MPI program; launch each by itself");
        [[fallthrough]];
      case Kind::gather:
      case Kind::finished:
        member.offer = std::move(message);
        if (++offers_ == members_.size() && stage_ != Stage::stopping) complete_exchange();
        return;
      case Kind::pulse:
        member.stuck = message.number != 0;
        return;
      case Kind::description:
        member.description = message.parts.at(0);
        return;
      case Kind::failed:
        return hear_failure(rank, message.parts.at(0), static_cast<int>(message.number));
      case Kind::refused:
        return refuse(message.parts.at(0));
      case Kind::exited:
        return hear_exit(rank, static_cast<int>(message.number));
      default:
        ending_.allocation_broken = true;
        end(rank);
        blame_death(name_of(rank) + " is lost: its launched process was killed or cut off", 1);
        return stop();
    }
  }

  void complete_exchange() {
    const Kind kind = members_.front().offer->kind;
    std::vector<Hello> hellos;
    ControlMessage answer{Kind::gathered};
    for (Member& member : members_) {
      if (kind == Kind::hello) hellos.push_back(Hello::from(*member.offer));
      answer.parts.push_back(std::move(member.offer->parts.at(0)));
      member.offer.reset();
    }
    offers_ = 0;
    if (kind == Kind::hello) return seat(hellos);
    if (kind == Kind::finished) {
      ending_.result.job.reports = std::exchange(answer.parts, {});
      stage_ = Stage::finished;
    }
    tell_all(answer);
  }

  void seat(const std::vector<Hello>& hellos) {
    for (const Seat& seat : assign_seats(hellos, config_.progress_thread != ProgressThread::off)) {
      ending_.result.job.crowded |= seat.crowded;
      welcome_.seat = seat;
      welcome_.seat.stall_timeout = config_.stall_timeout;
      if (ControlLine* line = lines_[static_cast<std::size_t>(seat.rank)])
        line->send(welcome_.message());
    }
    seated_ = true;
  }

  void hear_failure(std::size_t rank, const std::string& cause, int exit_status) {
    if (!has_failed()) may_be_an_effect_ = true;
    fail(with_rank(static_cast<std::int64_t>(rank), cause), exit_status);
    stop();
  }

  void hear_exit(std::size_t rank, int status) {
    end(rank);
    if (WIFSIGNALED(status)) {
      const int number = WTERMSIG(status);
      blame_death(name_of(rank) + " was killed by signal " + std::to_string(number) + " (" +
                      strsignal(number) + ")",
                  128 + number);
    } else if (WEXITSTATUS(status) != 0) {
      fail(name_of(rank) + " exited with status " + std::to_string(WEXITSTATUS(status)),
           WEXITSTATUS(status));
    }
    // Ranks that have finished no longer need each other, and may still be writing their output.
    if (has_failed() && stage_ != Stage::finished) stop();
  }

  void end(std::size_t rank) {
    members_[rank].ended = true;
    lines_[rank] = nullptr;
  }

  /// An exit with status 0 is a failure only if other ranks count on that one.
  void check_for_deserters() {
    if (!ending_.result.joined) return;
    for (std::size_t rank = 0; rank < members_.size(); ++rank) {
      if (!members_[rank].ended) continue;
      fail(name_of(rank) + " exited without calling " +
               (members_[rank].joined ? "MPI_Finalize" : "MPI_Init"),
           1);
      return stop();
    }
  }

  /// A long gap means that this process was suspended with the ranks, which is not their silence.
  void count_silence() {
    const Clock::time_point now = Clock::now();
    const auto gap = std::min<std::chrono::nanoseconds>(now - std::exchange(last_woken_, now),
                                                        std::chrono::milliseconds{200});
    if (!seated_) return;
    for (Member& member : members_) member.silence += gap;
  }

  void check_for_hang() {
    const auto longest_silence =
        std::max<Picoseconds>(config_.stall_timeout, std::chrono::seconds{3});
    if (!everyone(
            [&](const Member& member) { return member.stuck || member.silence > longest_silence; }))
      return;
    stage_ = Stage::describing;
    descriptions_due_ = Clock::now() + std::chrono::seconds{2};
    tell_all({Kind::describe});
  }

  void check_descriptions() {
    if (Clock::now() < descriptions_due_ &&
        !everyone([](const Member& member) { return member.description.has_value(); }))
      return;
    std::vector<std::string> waits;
    for (const Member& member : members_) {
      waits.push_back(member.description.value_or(name_of(waits.size()) +
                                                  " does not respond; it may have been stopped"));
    }
    fail("timeout: no progress for engine.stall_timeout\n" + hang_report(waits), 1,
         JobStatus::hang);
    stop();
  }

  /// The first failure is the one reported.
  void fail(std::string diagnosis, int exit_status, JobStatus status = JobStatus::error) {
    if (has_failed()) return;
    ending_.result.job.status = status;
    ending_.result.job.diagnosis = std::move(diagnosis);
    ending_.result.exit_status = exit_status;
  }

  /// A peer can trip over a death, and report that, before the death itself is heard of.
  void blame_death(std::string diagnosis, int exit_status) {
    if (std::exchange(may_be_an_effect_, false)) ending_.result.job.status = JobStatus::ok;
    fail(std::move(diagnosis), exit_status);
  }

  void refuse(std::string reason) {
    if (!has_failed()) ending_.refused = true;
    fail(std::move(reason), 2);
    stop();
  }

  void stop() {
    if (std::exchange(stage_, Stage::stopping) != Stage::stopping) tell_all({Kind::stop});
  }

  std::vector<ControlLine*> lines_;  ///< Null once the rank has ended.
  const EngineConfig& config_;
  Welcome welcome_;
  std::vector<Member> members_;
  std::size_t offers_ = 0;
  Stage stage_ = Stage::running;
  bool seated_ = false;
  bool may_be_an_effect_ = false;
  Clock::time_point last_woken_ = Clock::now();
  Clock::time_point descriptions_due_;
  JobEnding ending_;
};

struct JobEndingFigures {
  JobStatus status;
  bool joined;
  bool refused;
  bool allocation_broken;
  bool crowded;
  Rank ranks_per_node;
  int exit_status;
};

}  // namespace

JobEnding JobEnding::from(const ControlMessage& message) {
  const JobEndingFigures figures = from_bytes<JobEndingFigures>(message.parts.at(0)).at(0);
  return {.result = {.job = {.status = figures.status,
                             .diagnosis = message.parts.at(1),
                             .reports = {message.parts.begin() + 2, message.parts.end()},
                             .ranks_per_node = figures.ranks_per_node,
                             .crowded = figures.crowded},
                     .exit_status = figures.exit_status,
                     .joined = figures.joined},
          .refused = figures.refused,
          .allocation_broken = figures.allocation_broken};
}

ControlMessage JobEnding::message() const {
  const JobResult& job = result.job;
  const JobEndingFigures figures{job.status,        result.joined, refused,
                                 allocation_broken, job.crowded,   job.ranks_per_node,
                                 result.exit_status};
  ControlMessage message{.parts = {to_bytes(std::vector{figures}), job.diagnosis}};
  message.parts.insert(message.parts.end(), job.reports.begin(), job.reports.end());
  return message;
}

JobEnding coordinate(const std::vector<ControlLine*>& lines, const EngineConfig& config,
                     const Placement& placement, const std::string& settings) {
  return Coordinator{lines, config, {.placement = placement, .settings = settings}}.run();
}

}  // namespace pollab::launch
