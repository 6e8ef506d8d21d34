#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "pollab/backends/shm/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/launch/coordinating/seats.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::launch {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

bool has_no_children() {
  return waitpid(-1, nullptr, WNOHANG) < 0;
}

/// Three ranks, of which rank 1 does `act` while the others wait for it.
JobResult run_with_rank_1(const std::function<void(Endpoint&)>& act,
                          const EngineConfig& config = {}) {
  return shm::run_job({.ranks = 3, .engine = config}, [&](Endpoint& endpoint) {
    if (endpoint.rank() == 1) {
      act(endpoint);
    } else {
      endpoint.recv({}, {.peer = 1, .tag = 7});
    }
    return std::string{};
  });
}

ProgramResult run_command(std::vector<std::string> command) {
  return run_program({.ranks = 3}, Nodes::one,
                     {.command = std::move(command), .environment = {"SUFFIX=!"}, .settings = "s"});
}

TEST(Seating, TheDefaultIsTheRealPlacement) {
  const Seating seating = seat_ranks(3, 0, {0, 1, 0, 1});
  EXPECT_THAT(seating.process_of, ElementsAre(0, 1, 2));
  EXPECT_THAT(seating.placement.node_of, ElementsAre(0, 1, 0));
  EXPECT_THAT(seating.placement.neighbours(2), ElementsAre(0, 2));
  EXPECT_EQ(seating.placement.most_ranks_per_node(), 2);
}

TEST(Seating, RanksPerNodePicksProcessesFromEachMachine) {
  EXPECT_THAT(seat_ranks(2, 1, {0, 0, 1, 1}).process_of, ElementsAre(0, 2));
  EXPECT_THAT(seat_ranks(3, 2, {0, 1, 0, 1}).process_of, ElementsAre(0, 2, 1));
  EXPECT_THAT(seat_ranks(2, 2, {0, 1, 1}).process_of, ElementsAre(1, 2));
}

TEST(Seating, ASingleMachineIsDividedIntoNodes) {
  EXPECT_THAT(seat_ranks(4, 2, {0, 0, 0, 0}).placement.node_of, ElementsAre(0, 0, 1, 1));
}

TEST(Seating, APointThatDoesNotFitIsRefusedWithTheRemedy) {
  EXPECT_THAT(
      [] {
        return seat_ranks(3, 0, {0, 1});
      },
      ThrowsMessage<InputError>(HasSubstr("-n 3")));
  EXPECT_THAT(
      [] {
        return seat_ranks(4, 1, {0, 0, 1, 1});
      },
      ThrowsMessage<InputError>(HasSubstr("-N 4 --ntasks-per-node 1")));
}

TEST(Pinning, OnlyAMachineWithTooFewCpusIsCrowded) {
  const std::vector<Seat> seats =
      assign_seats({{"a", {0, 2, 1, 3}}, {"a", {0, 2, 1, 3}}, {"b", {5}}}, true);
  EXPECT_THAT(
      (std::array{seats[0].cpu, seats[0].progress_cpu, seats[1].cpu, seats[1].progress_cpu}),
      ElementsAre(0, 2, 1, 3));
  EXPECT_FALSE(seats[1].crowded);
  EXPECT_TRUE(seats[2].crowded);
  EXPECT_EQ(seats[2].cpu, unpinned);
}

TEST(Pinning, ARankRunsOnOneCpu) {
  const JobResult result = shm::run_job({.ranks = 1}, [](Endpoint&) {
    return std::to_string(Hello::from_this_process().cpus.size());
  });
  EXPECT_THAT(result.reports, ElementsAre("1"));
}

TEST(Job, ReportsOfAnySizeComeBackInRankOrder) {
  const auto report_of = [](Rank rank) {
    return std::string(static_cast<std::size_t>(rank) << 20, '\0');
  };
  const JobResult result =
      shm::run_job({.ranks = 3}, [&](Endpoint& endpoint) { return report_of(endpoint.rank()); });
  EXPECT_TRUE(result.reports == (std::vector{report_of(0), report_of(1), report_of(2)}));
  EXPECT_EQ(result.ranks_per_node, 3);
}

TEST(Job, AKilledRankIsNamedAndNothingIsLeft) {
  const JobResult result = run_with_rank_1([](Endpoint&) { std::raise(SIGKILL); });
  EXPECT_EQ(result.status, JobStatus::error);
  EXPECT_THAT(result.diagnosis, HasSubstr("rank 1 was killed by signal 9"));
  EXPECT_TRUE(has_no_children());
}

TEST(Job, AnExceptionIsNamedWithItsRank) {
  const JobResult result = run_with_rank_1([](Endpoint&) { throw RunError{"wrong data"}; });
  EXPECT_EQ(result.diagnosis, "rank 1: wrong data");
}

TEST(Job, ARanksInputErrorIsThrownAtTheTop) {
  EXPECT_THAT([] { run_with_rank_1([](Endpoint&) { throw InputError{"no device"}; }); },
              ThrowsMessage<InputError>("no device"));
  EXPECT_TRUE(has_no_children());
}

TEST(Job, WhatCannotFitIsRefused) {
  EXPECT_THAT([] { shm::run_job({.ranks = 65536}, nullptr); },
              ThrowsMessage<InputError>(HasSubstr("--backend sim")));
  const EngineConfig huge{.fast_path = FastPath::always,
                          .ring_slots = 4096,
                          .ring_slot_bytes = 1 << 20,
                          .receive_queue_entries = 32768,
                          .eager_limit = 16 << 20};
  EXPECT_THAT([&] { shm::run_job({.ranks = 32, .engine = huge}, nullptr); },
              ThrowsMessage<InputError>(HasSubstr("engine.ring_slots")));
}

TEST(Stall, IsReportedHoweverTheRanksWait) {
  for (const WaitMode wait : {WaitMode::spin, WaitMode::sleep, WaitMode::block}) {
    const JobResult result =
        run_with_rank_1([](Endpoint&) {}, {.wait = wait, .stall_timeout = 100ms});
    EXPECT_EQ(result.status, JobStatus::hang);
    EXPECT_THAT(result.diagnosis,
                AllOf(HasSubstr("rank 0 waits for"), HasSubstr("rank 2 waits for"),
                      HasSubstr("tag 7 from rank 1")));
  }
}

TEST(Stall, IsReportedForALoopOfSleepAndTest) {
  const auto test_for_ever = [](Endpoint& endpoint) {
    for (const Request never_sent = endpoint.irecv({}, {0, 9}); !endpoint.test(never_sent);)
      endpoint.sleep(60ms);
  };
  const JobResult result =
      run_with_rank_1(test_for_ever, {.wait = WaitMode::block, .stall_timeout = 100ms});
  EXPECT_EQ(result.status, JobStatus::hang);
  EXPECT_THAT(result.diagnosis, HasSubstr("tag 9 from rank 0"));
}

TEST(Stall, ARankThatComputesOrSleepsIsNotStuckWhateverItsThreadDoes) {
  const auto send_late = [](Endpoint& endpoint) {
    endpoint.compute(150ms);
    endpoint.sleep(200ms);
    for (const Rank peer : {0, 2}) endpoint.send({}, {peer, 7});
  };
  for (const ProgressThread thread : {ProgressThread::polling, ProgressThread::interrupt}) {
    const JobResult result =
        run_with_rank_1(send_late, {.progress_thread = thread, .stall_timeout = 100ms});
    EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
  }
}

TEST(Stall, AStoppedRankIsNamedAndKilled) {
  const JobResult result = run_with_rank_1([](Endpoint&) { std::raise(SIGSTOP); },
                                           {.wait = WaitMode::block, .stall_timeout = 100ms});
  EXPECT_THAT(result.diagnosis, HasSubstr("rank 1 does not respond"));
  EXPECT_TRUE(has_no_children());
}

TEST(Program, GetsItsSettingsAndEnvironmentEvenThroughAShell) {
  const ProgramResult result = run_command({"sh", "-c", "\"$0\" rank ok; exit", FIXTURE});
  EXPECT_THAT(result.job.reports, ElementsAre("2s!", "0s!", "1s!")) << result.job.diagnosis;
  EXPECT_EQ(result.exit_status, 0);
}

TEST(Program, PassesOnTheStatusOfAnAbortOrALateExit) {
  const ProgramResult aborted = run_command({FIXTURE, "rank", "abort"});
  EXPECT_EQ(aborted.job.diagnosis, "rank 2: gave up");
  EXPECT_EQ(aborted.exit_status, 7);
  EXPECT_EQ(run_command({FIXTURE, "rank", "fail-late"}).exit_status, 5);
}

TEST(Program, ARankThatLeavesEarlyFailsTheJob) {
  const ProgramResult result = run_command({FIXTURE, "rank", "desert"});
  EXPECT_EQ(result.job.diagnosis, "rank 2 exited without calling MPI_Finalize");
  EXPECT_EQ(result.exit_status, 1);
}

TEST(Program, OneThatIsMissingOrNeverJoinsIsToldApart) {
  EXPECT_THAT([] { run_command({"./no-such-program"}); },
              ThrowsMessage<InputError>(HasSubstr("no-such-program")));
  const ProgramResult result = run_command({"true"});
  EXPECT_FALSE(result.joined);
  EXPECT_EQ(result.job.status, JobStatus::error);
}

}  // namespace
}  // namespace pollab::launch
