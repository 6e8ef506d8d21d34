// What a one-sided access puts on the wire, and in which order locks are granted.
#include "pollab/engine/one_sided.hpp"

#include <gmock/gmock.h>

#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

constexpr WindowId the_window = 7;
constexpr WindowAt at_rank_0{0, the_window};

/// Every rank has the window open, and rank 0 has exposed two words.
struct WindowJob {
  explicit WindowJob(const JobSpec& spec, WindowOptions options = {}, Conditions conditions = {})
      : cluster(spec, std::move(conditions)) {
    for (Rank rank = 0; rank < spec.ranks; ++rank) (*this)[rank].open_window(the_window, options);
    place = (*this)[0].expose(the_window, std::as_writable_bytes(std::span{words}));
  }

  OneSided& operator[](Rank rank) { return cluster[rank].one_sided(); }
  bool is_complete(Rank rank, Request request) { return cluster[rank].status(request).has_value(); }
  /// Rank 0 makes no call.
  void run_without_the_target() {
    for (int round = 0; round < 4; ++round) {
      cluster.deliver_all();
      cluster.drain(1);
    }
  }
  std::vector<Post::Kind> posts_to_the_target() const {
    std::vector<Post::Kind> kinds;
    for (const Post& post : cluster.in_flight(1, 0)) kinds.push_back(post.kind);
    return kinds;
  }

  std::array<std::uint64_t, 2> words{};
  ScriptedCluster cluster;
  RemoteAddress place;
};

TEST(OneSided, TheAdapterNeedsNoCallAtTheTarget) {
  WindowJob job{job_with_rings(2, "targeted"), {.adapter_atomics = true}};
  const std::uint64_t five = 5;
  job[1].put(std::as_bytes(std::span{&five, 1}), at_rank_0, {job.place.address + 8, job.place.key});
  job[1].update({.operand = 3}, {}, at_rank_0, job.place);
  const Request flush = job[1].flush(at_rank_0);
  EXPECT_FALSE(job.is_complete(1, flush));
  job.run_without_the_target();
  EXPECT_TRUE(job.is_complete(1, flush));
  EXPECT_THAT(job.words, testing::ElementsAre(3, 5));
}

TEST(OneSided, WithoutThePromiseOrTheFabricAnUpdateWaitsForTheTarget) {
  for (const auto& [promised, conditions] :
       {std::pair{false, Conditions{}}, std::pair{true, Conditions{.has_windows = false}},
        std::pair{true, Conditions{.has_atomics = false}}}) {
    WindowJob job{job_with_rings(2), {.adapter_atomics = promised}, conditions};
    job[1].update({.operand = 3}, {}, at_rank_0, job.place);
    const Request flush = job[1].flush({any_source, the_window});
    job.run_without_the_target();
    EXPECT_FALSE(job.is_complete(1, flush));
    EXPECT_EQ(job.words[0], 0U);
    job.cluster.run_until_quiet();
    EXPECT_TRUE(job.is_complete(1, flush));
    EXPECT_EQ(job.words[0], 3U);
  }
}

TEST(OneSided, ATargetedRankGetsALockByItsQueueAndThenPollsTheHolder) {
  WindowJob job{job_with_rings(2, "targeted")};
  const auto expect_next_post = [&](Post::Kind kind, Request request) {
    EXPECT_EQ(job.posts_to_the_target(), std::vector{kind});
    job.cluster.run_until_quiet();
    EXPECT_TRUE(job.is_complete(1, request));
  };
  expect_next_post(Post::Kind::send, job[1].lock(at_rank_0, LockMode::shared));
  expect_next_post(Post::Kind::ring_write, job[1].update({}, {}, at_rank_0, job.place));
  expect_next_post(Post::Kind::ring_write, job[1].unlock(at_rank_0));
  expect_next_post(Post::Kind::send, job[1].update({}, {}, at_rank_0, job.place));
}

TEST(OneSided, ASharedClaimDoesNotPassAnExclusiveOne) {
  WindowJob job{job_with_rings(4)};
  std::vector<Request> locks;
  for (const LockMode mode :
       {LockMode::shared, LockMode::exclusive, LockMode::shared, LockMode::shared}) {
    locks.push_back(job[static_cast<Rank>(locks.size())].lock(at_rank_0, mode));
    job.cluster.run_until_quiet();
  }
  const auto granted = [&] {
    job.cluster.run_until_quiet();
    std::string ranks;
    for (Rank rank = 0; rank < 4; ++rank)
      ranks += job.is_complete(rank, locks[static_cast<std::size_t>(rank)]) ? "y" : "-";
    return ranks;
  };
  EXPECT_EQ(granted(), "y---");
  EXPECT_EQ(job.cluster[0].describe_wait(),
            "rank 0 has given the lock of window 7 to rank 0, and rank 1 is next");
  job[0].unlock(at_rank_0);
  EXPECT_EQ(granted(), "yy--");
  job[1].unlock(at_rank_0);
  EXPECT_EQ(granted(), "yyyy");
}

TEST(OneSided, ASharedClaimThatIsNestedJoinsSharedHoldersOnly) {
  WindowJob job{job_with_rings(4)};
  const auto claim = [&](Rank origin, Rank target, LockMode mode) {
    const Request request = job[origin].lock({target, the_window}, mode);
    job.cluster.run_until_quiet();
    return request;
  };
  claim(0, 0, LockMode::shared);
  claim(1, 1, LockMode::shared);
  const Request exclusive = claim(2, 0, LockMode::exclusive);
  claim(3, 1, LockMode::exclusive);
  // In their turn, these two would wait for each other.
  EXPECT_TRUE(job.is_complete(0, claim(0, 1, LockMode::shared)));
  EXPECT_TRUE(job.is_complete(1, claim(1, 0, LockMode::shared)));
  EXPECT_FALSE(job.is_complete(2, exclusive));

  job[0].unlock(at_rank_0);
  job[1].unlock(at_rank_0);
  job.cluster.run_until_quiet();
  EXPECT_TRUE(job.is_complete(2, exclusive));
  EXPECT_FALSE(job.is_complete(1, claim(1, 0, LockMode::shared)));
}

TEST(OneSided, MisuseNamesTheWindowAndTheRank) {
  WindowJob job{job_with_rings(2)};
  const auto refusal = [](const char* words) {
    return testing::ThrowsMessage<RunError>(testing::HasSubstr(words));
  };
  EXPECT_THAT([&] { job[1].unlock(at_rank_0); }, refusal("7 of rank 0: rank 1 unlocks it without"));
  EXPECT_THAT([&] { job[1].flush({0, 8}); }, refusal("while it is not open"));
  EXPECT_THAT([&] { job[1].flush({2, the_window}); }, refusal("not in the job"));
  EXPECT_THAT([&] { job[1].open_window(the_window); }, refusal("opens it twice"));
  job[1].lock(at_rank_0, LockMode::shared);
  EXPECT_THAT([&] { job[1].lock(at_rank_0, LockMode::shared); }, refusal("locks it twice"));
  job[1].update({}, {}, at_rank_0, {.address = job.place.address + 9});
  EXPECT_THAT([&] { job.cluster.run_until_quiet(); }, refusal("8 bytes that are not all exposed"));
}

}  // namespace
}  // namespace pollab::scripts
