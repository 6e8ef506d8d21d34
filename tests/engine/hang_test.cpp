// What the scripted fabric takes for a hang. Every other test here relies on its verdict.
#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

void test_until_answered(Endpoint& own) {
  const Request answer = own.irecv({}, {.peer = 0});
  while (!own.test(answer)) {
  }
}

TEST(HangVerdict, AProgramThatFreesManyRequestsBesideAPollingThreadHasNotHung) {
  constexpr Tag messages = 2000;
  JobSpec job = job_with_rings(2);
  job.engine.progress_thread = ProgressThread::polling;
  for (const Conditions& conditions : {Conditions{}, Conditions{.timing_seed = 1}}) {
    ScriptedCluster cluster(job, conditions);
    const auto receive_late = [](Endpoint& own) {
      own.probe({1, messages - 1});
      std::vector<Request> receives;
      for (Tag tag = 0; tag < messages; ++tag) receives.push_back(own.irecv({}, {1, tag}));
      for (const Request receive : receives) own.wait(receive);
      own.send({}, {1});
    };
    const auto flood = [](Endpoint& own) {
      send_empty(own, 0, messages);
      test_until_answered(own);
    };
    EXPECT_TRUE(finishes(run_programs(cluster, {receive_late, flood})));
  }
}

TEST(HangVerdict, AProgramThatComputesInManyStepsHasNotHung) {
  ScriptedCluster cluster(job_with_rings(2));
  const auto compute_first = [](Endpoint& own) {
    for (int step = 0; step < 20'000; ++step) own.compute(std::chrono::microseconds{1});
    own.send({}, {1});
  };
  EXPECT_TRUE(finishes(run_programs(cluster, {compute_first, test_until_answered})));
}

TEST(HangVerdict, ALoopOfTestsThatNobodyAnswersHasHung) {
  for (const ProgressThread thread : {ProgressThread::off, ProgressThread::polling}) {
    JobSpec job = job_with_rings(2);
    job.engine.progress_thread = thread;
    ScriptedCluster cluster(job);
    EXPECT_TRUE(
        hangs_with(run_programs(cluster, {[](Endpoint&) {}, test_until_answered}), "from rank 0"));
  }
}

}  // namespace
}  // namespace pollab::scripts
