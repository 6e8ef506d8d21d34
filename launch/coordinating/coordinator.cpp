#include "pollab/launch/coordinating/coordinator.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "pollab/job/hang_report.hpp"
#include "pollab/launch/coordinating/seats.hpp"
#include "pollab/launch/exchanges.hpp"

namespace pollab::launch {
namespace {

constexpr const char* networks_forbid_sharing =
    "the ranks have network namespaces of their own, and so cannot share memory; start their "
    "containers on the host's network, or use --backend verbs";
constexpr const char* networks_divide_nodes =
    "ranks with network namespaces of their own could not share memory, and counted as nodes of "
    "their own; start their containers on the host's network.";
constexpr const char* threads_share_cores =
    "ranks or progress threads ran on hardware threads of one core, and so shared its caches and "
    "time; use fewer ranks on a node, or srun --threads-per-core=1.";

class Coordinator {
 public:
  Coordinator(const std::vector<ControlLine*>& lines, const EngineConfig& config, const Site& site,
              const std::string& settings)
      : lines_(lines),
        config_(config),
        site_(site),
        welcome_{.placement = site.placement, .settings = settings},
        members_(lines.size()),
        hellos_(lines.size()),
        exchanges_(static_cast<Rank>(lines.size()),
                   [this](Rank rank, const ControlMessage& message) { tell(rank, message); }) {}

  JobEnding run() {
    while (!everyone([](const Member& member) { return member.ended; })) {
      for (Arrival& arrival : await_messages(lines_)) hear(arrival.line, arrival.message);
      if (stage_ == Stage::running) check_for_deserters();
      count_silence();
      if (stage_ == Stage::running) check_for_hang();
      if (stage_ == Stage::describing) check_descriptions();
    }
    if (!ending_.result.joined) fail("the program ended without joining the job", 0);
    if (!has_failed()) ending_.result.job.reports = exchanges_.reports();
    ending_.result.job.ranks_per_node = welcome_.placement.most_ranks_per_node();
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
    std::optional<std::string> description;
  };

  static std::string name_of(std::size_t rank) { return "rank " + std::to_string(rank); }

  template <class Predicate>
  [[nodiscard]] bool everyone(Predicate holds) const {
    return std::all_of(members_.begin(), members_.end(), holds);
  }
  [[nodiscard]] bool has_failed() const { return ending_.result.job.status != JobStatus::ok; }

  void tell(Rank rank, const ControlMessage& message) {
    if (ControlLine* line = lines_[static_cast<std::size_t>(rank)]) line->send(message);
  }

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
        hellos_[rank] = Hello::from(message);
        if (++joined_ == members_.size() && stage_ != Stage::stopping) seat();
        return;
      case Kind::gather:
      case Kind::finished:
      case Kind::publish:
      case Kind::look_up:
        if (stage_ == Stage::stopping) return;
        exchanges_.hear(static_cast<Rank>(rank), message);
        if (!exchanges_.reports().empty()) stage_ = Stage::finished;
        return;
      case Kind::note:
        return note(message.parts.at(0));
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

  void seat() {
    if (separate_unreachable(welcome_.placement, hellos_)) {
      if (site_.nodes == Nodes::one) return refuse(networks_forbid_sharing);
      note(networks_divide_nodes);
    }
    const bool progress_threads = config_.progress_thread != ProgressThread::off;
    for (const Seat& seat : assign_seats(hellos_, progress_threads, site_.topologies)) {
      ending_.result.job.crowded |= seat.crowded;
      if (seat.cores_are_shared) note(threads_share_cores);
      welcome_.seat = seat;
      welcome_.seat.stall_timeout = config_.stall_timeout;
      tell(seat.rank, welcome_.message());
    }
    seated_ = true;
  }

  void note(const std::string& sentence) {
    std::vector<std::string>& notes = ending_.result.job.notes;
    if (std::ranges::count(notes, sentence) == 0) notes.push_back(sentence);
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
  const Site& site_;
  Welcome welcome_;
  std::vector<Member> members_;
  std::vector<Hello> hellos_;
  std::size_t joined_ = 0;
  Exchanges exchanges_;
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
  const auto notes = message.parts.begin() + 2;
  const auto reports = notes + message.number;
  return {.result = {.job = {.status = figures.status,
                             .diagnosis = message.parts.at(1),
                             .reports = {reports, message.parts.end()},
                             .ranks_per_node = figures.ranks_per_node,
                             .crowded = figures.crowded,
                             .notes = {notes, reports}},
                     .exit_status = figures.exit_status,
                     .joined = figures.joined},
          .refused = figures.refused,
          .allocation_broken = figures.allocation_broken};
}

ControlMessage JobEnding::message(bool with_reports) const {
  const JobResult& job = result.job;
  const JobEndingFigures figures{job.status,        result.joined, refused,
                                 allocation_broken, job.crowded,   job.ranks_per_node,
                                 result.exit_status};
  ControlMessage message{.number = std::ssize(job.notes),
                         .parts = {to_bytes(std::vector{figures}), job.diagnosis}};
  message.parts.insert(message.parts.end(), job.notes.begin(), job.notes.end());
  if (with_reports)
    message.parts.insert(message.parts.end(), job.reports.begin(), job.reports.end());
  return message;
}

JobEnding coordinate(const std::vector<ControlLine*>& lines, const EngineConfig& config,
                     const Site& site, const std::string& settings) {
  return Coordinator{lines, config, site, settings}.run();
}

}  // namespace pollab::launch
