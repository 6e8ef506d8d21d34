#include "pollab/backends/shm/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "pollab/engine/errors.hpp"
#include "pollab/files/size_limit.hpp"

namespace pollab::shm {

std::size_t page_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

Mapping::Mapping(std::size_t bytes, const launch::Descriptor& file) {
  if (bytes == 0) return;
  const int sharing = file.is_open() ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  void* start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, file.number(), 0);
  if (start == MAP_FAILED) {
    throw InputError{launch::with_errno("cannot map " + std::to_string(bytes >> 20) +
                                        " MiB for rings and queues") +
                     "; raise `ulimit -v`, or use fewer ranks or smaller rings"};
  }
  // The cost of a probe must not depend on whether the kernel happens to find huge pages.
  madvise(start, bytes, MADV_NOHUGEPAGE);
  start_ = static_cast<std::byte*>(start);
  bytes_ = bytes;
}

Mapping::~Mapping() {
  if (start_ != nullptr) munmap(start_, bytes_);
}

launch::Descriptor create_memory_file(std::size_t bytes) {
  check_memory_file_size(bytes, "the rings and queues of a node");
  launch::Descriptor file{memfd_create("pollab", MFD_CLOEXEC)};
  if (!file.is_open() || ftruncate(file.number(), static_cast<off_t>(bytes)) != 0) {
    throw InputError{launch::with_errno("cannot create " + std::to_string(bytes >> 20) +
                                        " MiB of shared memory") +
                     "; check `ulimit -n`"};
  }
  return file;
}

void touch_pages(const std::byte* start, std::size_t bytes) {
  const std::size_t page = page_bytes();
  const auto begin = reinterpret_cast<std::uintptr_t>(start);
  // Reading is enough to map a shared page for writing too, and disturbs nobody who is using it.
  for (std::uintptr_t at = begin; at < begin + bytes; at = round_up(at + 1, page))
    static_cast<void>(*reinterpret_cast<const volatile char*>(at));
}

}  // namespace pollab::shm
