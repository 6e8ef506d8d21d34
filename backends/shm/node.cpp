#include "pollab/backends/shm/node.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::shm {
namespace {

/// Offsets within one rank's area.
struct Area {
  Area(const EngineConfig& config, std::size_t neighbours, std::size_t job_size)
      : doorbells(round_up(wants_room + neighbours, page_bytes())),
        inbox(doorbells + round_up(job_size + config.idle_rings, page_bytes())),
        rings(inbox + round_up(Inbox::bytes(config), page_bytes())),
        bytes(rings +
              (config.fast_path == FastPath::off ? 0 : neighbours * RingShape{config}.stride)) {}

  std::size_t wants_room = sizeof(Signals);
  std::size_t doorbells;
  std::size_t inbox;
  std::size_t rings;
  std::size_t bytes;
};

/// What a rank tells the others about its process.
struct ProcessHandles {
  pid_t pid;
  int memory_file;
  int wake_pipe;
  const ProcessHandles* address;
};

/// Touching a shared page that the machine cannot supply would get some process killed.
void check_memory(const EngineConfig& config, const Area& area, std::size_t neighbours) {
  const std::size_t rings = greatest_ring_count(config, neighbours - 1);
  const std::size_t idle_bytes = idle_ring_count(config) * page_bytes();
  const std::size_t needed =
      neighbours * (area.rings + rings * RingShape{config}.stride + idle_bytes);
  const std::size_t present = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  if (needed <= present) return;
  throw InputError{"the rings and receive queues of " + std::to_string(neighbours) +
                   " ranks need " + std::to_string(needed >> 20) + " MiB, but this machine has " +
                   std::to_string(present >> 20) +
                   " MiB; use fewer ranks, or lower engine.ring_slots, engine.ring_slot_bytes, "
                   "engine.idle_rings, engine.receive_queue_entries or engine.eager_limit"};
}

bool can_read_from(const ProcessHandles& handles) {
  ProcessHandles copy{};
  const iovec local{&copy, sizeof copy};
  const iovec remote{const_cast<ProcessHandles*>(handles.address), sizeof copy};
  return process_vm_readv(handles.pid, &local, 1, &remote, 1, 0) > 0 &&
         copy.address == handles.address;
}

}  // namespace

Node::Node(launch::Bootstrap& bootstrap, const EngineConfig& config,
           const launch::Descriptor& wake_pipe)
    : by_rank_(static_cast<std::size_t>(bootstrap.size())) {
  const std::vector<Rank> ranks = bootstrap.placement().neighbours(bootstrap.rank());
  const Area area{config, ranks.size(), by_rank_.size()};
  check_memory(config, area, ranks.size());
  // Under Yama, only a process's ancestors could otherwise copy from it.
  if (ranks.size() > 1) prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

  launch::Descriptor file;
  if (bootstrap.rank() == ranks.front()) file = create_memory_file(ranks.size() * area.bytes);
  const ProcessHandles mine{getpid(), file.number(), wake_pipe.number(), &mine};
  const std::vector<ProcessHandles> all_handles = bootstrap.allgather_values(mine);
  const auto handles_of = [&](Rank rank) { return all_handles[static_cast<std::size_t>(rank)]; };
  if (!file.is_open())
    file = launch::reopen(handles_of(ranks.front()).pid, handles_of(ranks.front()).memory_file);
  if (!file.is_open()) {
    throw InputError{
        launch::with_errno("cannot open the memory of rank " + std::to_string(ranks.front())) +
        "; the ranks of a node must share a user and /proc, so put them in one container"};
  }
  memory_ = Mapping{ranks.size() * area.bytes, file};

  neighbours_.reserve(ranks.size());
  for (const Rank rank : ranks) {
    std::byte* start = memory_.start() + neighbours_.size() * area.bytes;
    neighbours_.push_back(
        {.signals = reinterpret_cast<Signals*>(start),
         .inbox = {start + area.inbox, config, !bootstrap.crowded()},
         .doorbells = reinterpret_cast<std::atomic<std::uint8_t>*>(start + area.doorbells),
         .wants_room = reinterpret_cast<std::atomic<bool>*>(start + area.wants_room),
         .rings = start + area.rings,
         .rank = rank,
         .pid = handles_of(rank).pid,
         .wake_pipe = handles_of(rank).wake_pipe});
    by_rank_[static_cast<std::size_t>(rank)] = &neighbours_.back();
  }
  self_ = &(*this)[bootstrap.rank()];

  // This exchange also keeps the file open until every neighbour has it.
  const Rank next = ranks[(index_of(*self_) + 1) % ranks.size()];
  const bool allowed =
      launch::environment_value("POLLAB_SINGLE_COPY") != "0" && can_read_from(handles_of(next));
  const std::vector<std::uint8_t> answers = bootstrap.allgather_values<std::uint8_t>(allowed);
  single_copy_ = std::all_of(ranks.begin(), ranks.end(), [&](Rank rank) {
    return answers[static_cast<std::size_t>(rank)] != 0;
  });
}

}  // namespace pollab::shm
