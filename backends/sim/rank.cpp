#include "pollab/backends/sim/rank.hpp"

namespace pollab::sim {
namespace {

void prefetch_between(const void* begin, const void* end) {
  prefetch_bytes(begin, static_cast<std::size_t>(static_cast<const char*>(end) -
                                                 static_cast<const char*>(begin)));
}

}  // namespace

static_assert(Fabric<SimFabric>);

SimRank::SimRank(Cluster& cluster, Rank rank)
    : fabric(RankSetup{cluster, rank, *this, reception, outbox, tests}),
      reception(fabric.host(), tests),
      tests(fabric.host()),
      outbox(fabric.host(), reception, tests),
      recorder_(fabric.host().recorder) {}

std::string SimRank::describe_wait() const {
  return endpoint_ != nullptr ? endpoint_->describe_wait() : "";
}

bool SimRank::is_stuck() {
  if (reception.finished_at != never || tests.waits_for_ever()) return true;
  const Thread* progress = fabric.host().progress_thread();
  return fabric.poller().is_stuck(fabric.host().application) &&
         (progress == nullptr || fabric.poller().is_stuck(*progress));
}

void SimRank::prefetch_own() const {
  prefetch_bytes(this, sizeof *this);
}

void SimRank::prefetch_linked() const {
  // A rank allocates its engine and then its first requests, so they mostly lie together.
  constexpr std::size_t engine_bytes = 4608;
  prefetch_bytes(endpoint_.get(), engine_bytes);
  prefetch_bytes(reception.latest_arrival, sizeof(WorkRequest));
  if (recorder_ != nullptr) recorder_->prefetch();
}

void SimRank::prefetch_for_arrival() {
  prefetch_between(this, &fabric.host().application.placement());
  prefetch_between(&reception, &tests);
  prefetch_line(&tests);
}

void SimRank::prefetch_for_acknowledgement() const {
  prefetch_bytes(&outbox, sizeof outbox);
}

}  // namespace pollab::sim
