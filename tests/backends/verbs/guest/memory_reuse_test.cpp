// A registration pins pages, not addresses. If it outlived them, the device would move old bytes.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "backends/verbs/guest/support.hpp"

namespace pollab::verbs {
namespace {

constexpr std::size_t reused_bytes = 256 << 10;

void* map_buffer(void* place = nullptr, int flags = MAP_PRIVATE) {
  return mmap(place, reused_bytes, PROT_READ | PROT_WRITE,
              flags | MAP_ANONYMOUS | (place != nullptr ? MAP_FIXED : 0), -1, 0);
}

void* allocate_by_mapping() {
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  malloc_trim(0);
  return std::malloc(reused_bytes);
}

/// A way to get a buffer, and then to have other pages at its address.
struct Reuse {
  const char* name;
  void* (*make)();
  void* (*replace)(void*);
};

const std::array reuses{
    Reuse{"munmap", [] { return map_buffer(); },
          [](void* old) {
            munmap(old, reused_bytes);
            return map_buffer(old);
          }},
    Reuse{"mmap_over", [] { return map_buffer(); }, [](void* old) { return map_buffer(old); }},
    Reuse{"mremap", [] { return map_buffer(); },
          [](void* old) {
            mremap(old, reused_bytes, reused_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, map_buffer());
            return map_buffer(old);
          }},
    Reuse{"madvise", [] { return map_buffer(); },
          [](void* old) {
            madvise(static_cast<std::byte*>(old) + reused_bytes / 2, 4096, MADV_DONTNEED);
            return old;
          }},
    Reuse{"free", allocate_by_mapping,
          [](void* old) {
            std::free(old);
            return std::malloc(reused_bytes);
          }},
    Reuse{"realloc", allocate_by_mapping,
          [](void* old) { return std::realloc(std::realloc(old, 8192), reused_bytes); }},
    Reuse{"heap_trimming",
          [] {
            mallopt(M_MMAP_MAX, 0);
            mallopt(M_TRIM_THRESHOLD, 0);
            mallopt(M_TOP_PAD, 0);
            return std::malloc(reused_bytes);
          },
          [](void* old) {
            std::free(old);
            malloc_trim(0);
            return std::malloc(reused_bytes);
          }},
};

/// Rank 0 sends, and rank 1 checks. Returns whether the bytes were right.
bool transfer(Endpoint& endpoint, void* memory, std::size_t seed) {
  const Bytes buffer{static_cast<std::byte*>(memory), reused_bytes};
  if (endpoint.rank() == 0) {
    stamp(buffer, seed);
    endpoint.send(buffer, {.peer = 1});
  } else {
    endpoint.recv(buffer, {.peer = 0});
  }
  return has_stamp(buffer, seed);
}

class MemoryReuse : public testing::TestWithParam<Reuse> {};

TEST_P(MemoryReuse, NeverUsesTheOldRegistration) {
  expect_no_complaint({}, {}, [](Endpoint& endpoint) -> std::string {
    void* first = GetParam().make();
    if (!transfer(endpoint, first, 1) || !transfer(endpoint, first, 2)) return "wrong bytes";
    if (endpoint.counters().registrations != 1) return "the registration was not cached";

    void* second = GetParam().replace(first);
    if (second != first) return "the address was not reused, so nothing was tested";
    if (!transfer(endpoint, second, 3)) return "stale bytes";
    return endpoint.counters().registrations == 2 ? "" : "the old registration was used";
  });
}

INSTANTIATE_TEST_SUITE_P(After, MemoryReuse, testing::ValuesIn(reuses),
                         [](const auto& test) { return test.param.name; });

TEST(UnwatchedMemory, IsRegisteredForEachTransfer) {
  expect_no_complaint({}, {}, [](Endpoint& endpoint) -> std::string {
    // Another process could take a shared mapping's pages, and this one would not be told.
    void* shared = map_buffer(nullptr, MAP_SHARED);
    if (!transfer(endpoint, shared, 1) || !transfer(endpoint, shared, 2)) return "wrong bytes";
    return endpoint.counters().registrations == 2 ? "" : "it was cached";
  });
}

TEST(ConstantMemory, IsSentWithoutACopy) {
  expect_no_complaint({}, {}, [](Endpoint& endpoint) -> std::string {
    const Bytes buffer{static_cast<std::byte*>(map_buffer()), reused_bytes};
    if (endpoint.rank() == 0) {
      stamp(buffer, 1);
      mprotect(buffer.data(), buffer.size(), PROT_READ);
      endpoint.send(buffer, {.peer = 1});
    } else {
      endpoint.recv(buffer, {.peer = 0});
    }
    if (!has_stamp(buffer, 1)) return "wrong bytes";
    return endpoint.counters().registrations == 1 ? "" : "it was not registered";
  });
}

}  // namespace
}  // namespace pollab::verbs
