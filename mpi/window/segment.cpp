#include "pollab/mpi/window/segment.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>

#include "pollab/launch/handover.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

/// Null after a failure.
Segment map_segment(std::size_t bytes, int sharing, int descriptor) {
  void* start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, descriptor, 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

launch::Descriptor create_segment_file(std::size_t bytes) {
  // Going past this limit would kill the rank.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
    errno = EFBIG;
    return {};
  }
  launch::Descriptor file{memfd_create("pollab-window", MFD_CLOEXEC)};
  if (!file.is_open() || ftruncate(file.number(), static_cast<off_t>(bytes)) != 0) return {};
  return file;
}

[[noreturn]] void fail_to_map(std::size_t bytes, int error_number) {
  fail(MPI_ERR_NO_MEM, "{} bytes cannot be shared: {}; check `ulimit -v`, `-f` and `-n`", bytes,
       std::generic_category().message(error_number));
}

}  // namespace

Segment map_within_process(std::size_t bytes) {
  Segment segment = map_segment(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (!segment) fail_to_map(bytes, errno);
  return segment;
}

Segment map_between_processes(Process& process, Communicator& comm, std::size_t bytes) {
  Endpoint& endpoint = *process.endpoint;
  launch::Descriptor file = comm.self == 0 ? create_segment_file(bytes) : launch::Descriptor{};
  struct {
    int error_number;
    launch::Handover::Ticket ticket;
  } offer{file.is_open() ? 0 : errno, {}};
  std::optional<launch::Handover> handover;
  if (comm.self == 0) offer.ticket = handover.emplace().ticket();
  collectives::run(endpoint, comm.next_team(), collectives::broadcast,
                   std::as_writable_bytes(std::span{&offer, 1}), 0);
  if (offer.error_number != 0) fail_to_map(bytes, offer.error_number);

  // The handover blocks outside the engine, so nobody may still need a message from this rank.
  collectives::run(endpoint, comm.next_team(), collectives::barrier);
  if (handover) {
    handover->give(file, static_cast<std::size_t>(comm.members.size() - 1));
  } else {
    file = launch::Handover::take(offer.ticket);
  }
  Segment segment = map_segment(bytes, MAP_SHARED, file.number());
  int error_number = segment ? 0 : errno;
  const Bytes worst = std::as_writable_bytes(std::span{&error_number, 1});
  collectives::run(endpoint, comm.next_team(), collectives::allreduce, worst, worst,
                   make_reduction(process, MPI_MAX, MPI_INT));
  if (error_number != 0) fail_to_map(bytes, error_number);
  return segment;
}

}  // namespace pollab::mpi
