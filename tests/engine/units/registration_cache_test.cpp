#include "pollab/engine/registration_cache.hpp"

#include <gtest/gtest.h>

namespace pollab {
namespace {

void cache_idle(RegistrationCache& cache, AddressRange range, MemoryKey key) {
  cache.release(cache.add(range, key, true));
}

TEST(RegistrationCache, FindsOnlyARegistrationThatCoversTheWholeRange) {
  RegistrationCache cache{8, 1000};
  cache_idle(cache, {100, 200}, 1);
  EXPECT_EQ(cache.acquire({99, 200}), nullptr);
  EXPECT_EQ(cache.acquire({100, 201}), nullptr);
  const Registration* inside = cache.acquire({150, 200});
  ASSERT_NE(inside, nullptr);
  EXPECT_EQ(inside->key, 1U);
}

TEST(RegistrationCache, RetiresTheLeastRecentlyUsedPastEitherBound) {
  RegistrationCache cache{2, 250};
  cache_idle(cache, {0, 100}, 1);
  cache_idle(cache, {100, 200}, 2);
  cache.release(*cache.acquire({0, 100}));
  cache_idle(cache, {200, 210}, 3);
  EXPECT_EQ(cache.next_retired(), 2U);
  EXPECT_EQ(cache.next_retired(), 0U);

  cache_idle(cache, {1000, 1245}, 4);
  EXPECT_EQ(cache.next_retired(), 3U);
  EXPECT_EQ(cache.next_retired(), 1U);
}

TEST(RegistrationCache, FreedMemoryInUseIsHiddenAtOnceAndRetiredAfterItsTransfer) {
  RegistrationCache cache{8, 1000};
  Registration& in_use = cache.add({100, 200}, 1, true);
  cache.forget({199, 300});
  EXPECT_EQ(cache.acquire({100, 150}), nullptr);
  EXPECT_EQ(cache.next_retired(), 0U);
  cache.release(in_use);
  EXPECT_EQ(cache.next_retired(), 1U);
}

TEST(RegistrationCache, FreeingANeighbourKeepsTheRegistration) {
  RegistrationCache cache{8, 1000};
  cache_idle(cache, {100, 200}, 1);
  cache.forget({0, 100});
  cache.forget({200, 300});
  EXPECT_NE(cache.acquire({100, 200}), nullptr);
}

TEST(RegistrationCache, OverlappingBuffersMergeRatherThanEvictEachOther) {
  RegistrationCache cache{8, 1000};
  cache_idle(cache, {100, 200}, 1);
  cache_idle(cache, cache.widened({150, 250}), 2);
  EXPECT_EQ(cache.next_retired(), 1U);
  EXPECT_NE(cache.acquire({100, 200}), nullptr);
  EXPECT_NE(cache.acquire({150, 250}), nullptr);
}

}  // namespace
}  // namespace pollab
