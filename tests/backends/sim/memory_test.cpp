// Jobs that are refused because the host cannot hold them.
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/sim/test_job.hpp"

namespace pollab::sim {
namespace {

constexpr double gibibyte = 1 << 30;

/// The limit leaves room for a sanitizer's shadow memory. It also keeps a machine that could hold
/// these jobs from starting them.
class Refusal : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(getrlimit(RLIMIT_AS, &original_), 0);
    const rlimit limit{std::min(original_.rlim_cur, rlim_t{32} << 40), original_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  }
  void TearDown() override { setrlimit(RLIMIT_AS, &original_); }

  static void expect_refusal(const TestJob& job, const std::string& words) {
    const JobResult result = job.run([](Endpoint&) { abort_job("it started"); });
    EXPECT_EQ(result.status, JobStatus::error);
    EXPECT_TRUE(mentions(result, words)) << result.diagnosis;
  }

  const WrittenKeys largest_stacks_{{"platform.stack_bytes", "1 GiB"}};

 private:
  rlimit original_{};
};

TEST_F(Refusal, OfMoreRanksThanTheMachineHoldsGivesBothSizes) {
  TestJob job(1 << 22, largest_stacks_);
  job.set({{"engine.progress_thread", "polling"}});
  const auto needed = static_cast<double>(estimate_host_bytes(job.spec, job.platform, 1));
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (needed <= installed) GTEST_SKIP() << "this machine holds the largest job that there is";
  expect_refusal(
      job,
      fmt::format(
          "4194304 simulated ranks need about 128.5 GiB of memory, and this machine has {:.1f}",
          installed / gibibyte));
}

TEST_F(Refusal, OfStacksBeyondTheLimitOnAddressesNamesTheRemedies) {
  expect_refusal(TestJob(40'000, largest_stacks_),
                 "raise `ulimit -v`, or lower platform.stack_bytes");
}

}  // namespace
}  // namespace pollab::sim
