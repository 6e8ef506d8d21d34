// An allocator of the program's own, whose blocks no other can take. One of these says which:
// REPLACE_NEW, REPLACE_MALLOC, or WRAP_MALLOC, which counts calls and passes them on.
#include <dlfcn.h>

#include <atomic>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

std::atomic<long> allocations, releases;

constexpr std::size_t header_bytes = 16;
alignas(header_bytes) char arena[64 << 20];
std::atomic<std::size_t> used_bytes;

[[maybe_unused]] void* allocate(std::size_t bytes) {
  ++allocations;
  char* block = arena + used_bytes.fetch_add((bytes / header_bytes + 2) * header_bytes);
  memcpy(block, &bytes, sizeof bytes);
  return block + header_bytes;
}

[[maybe_unused]] void release(void* block) {
  if (block == nullptr) return;
  if (block < arena || block >= arena + sizeof arena) abort();
  ++releases;
}

void blocks_cross_into_the_libraries() {
  const long allocations_before = allocations, releases_before = releases;
  {
    std::string text(100, 'a');
    text += std::string(100000, 'b');
    const std::vector<std::string> copies(3, text);
    const std::runtime_error error{text};
    free(strdup(text.c_str()));
  }
  CHECK(allocations - allocations_before >= 7);
  CHECK(allocations - allocations_before == releases - releases_before);
}

void and_outlast_mpi_calls_and_threads() {
  std::string line, grown(50, 'c');
  std::ifstream file{"/proc/self/status"};
  MPI_Barrier(WORLD);
  std::getline(file, line);
  std::thread{[&] { grown.append(5000, 'd'); }}.join();
  const time_t seconds = 0;
  CHECK(localtime(&seconds) != nullptr && setenv("OWN", "1", 1) == 0);
  try {
    throw std::runtime_error{grown};
  } catch (const std::exception& error) {
    MPI_Barrier(WORLD);
    CHECK(strlen(error.what()) == 5050 && line.rfind("Name", 0) == 0);
  }
}

void grow_in_callback(void* /*in*/, void* /*in_out*/, int* /*count*/, MPI_Datatype* /*type*/) {
  static std::string text;
  text.append(1000, 'e');
}

void and_are_made_in_callbacks() {
  MPI_Op op;
  MPI_Op_create(grow_in_callback, 1, &op);
  grow_in_callback(nullptr, nullptr, nullptr, nullptr);
  MPI_Allreduce(MPI_IN_PLACE, &next, 1, MPI_INT, op, WORLD);
}

}  // namespace

#if defined(REPLACE_NEW)
void* operator new(std::size_t bytes) {
  return allocate(bytes);
}
void operator delete(void* block) noexcept {
  release(block);
}
#elif defined(REPLACE_MALLOC)
void* malloc(std::size_t bytes) noexcept {
  return allocate(bytes);
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return allocate(count * bytes);
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  char* block = static_cast<char*>(allocate(bytes + alignment));
  return block + -reinterpret_cast<std::size_t>(block) % alignment;
}
void* realloc(void* block, std::size_t bytes) noexcept {
  std::size_t old_bytes = 0;
  if (block != nullptr) memcpy(&old_bytes, static_cast<char*>(block) - header_bytes, sizeof bytes);
  release(block);
  return memcpy(allocate(bytes), block != nullptr ? block : arena, std::min(bytes, old_bytes));
}
void free(void* block) noexcept {
  release(block);
}
#else
void* malloc(std::size_t bytes) noexcept {
  static const auto real = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "malloc"));
  return ++allocations, real(bytes);
}
void free(void* block) noexcept {
  static const auto real = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, "free"));
  releases += block != nullptr;
  real(block);
}
#endif

int main() {
  void (*const cases[])() = {blocks_cross_into_the_libraries, and_outlast_mpi_calls_and_threads,
                             and_are_made_in_callbacks, nullptr};
  return run_cases(cases);
}
