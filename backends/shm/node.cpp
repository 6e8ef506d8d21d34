#include "pollab/backends/shm/node.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <random>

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

/// What a rank tells its neighbours about its process. These lie together after the areas, since to
/// read a word of every area would take each rank a page table for every neighbour.
struct Introduction {
  pid_t pid;
  launch::LocalSocket::Name door;
  /// A random number, and where its process keeps another copy.
  std::uint64_t mark;
  const std::uint64_t* address_of_mark;
  bool can_copy_from_next;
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

/// In another PID namespace the neighbour's number names some other process, perhaps this one,
/// whose addresses may be the very same. Only its mark proves that the right one was read.
bool can_read_from(const Introduction& neighbour) {
  std::uint64_t found = ~neighbour.mark;
  const iovec local{&found, sizeof found};
  const iovec remote{const_cast<std::uint64_t*>(neighbour.address_of_mark), sizeof found};
  return process_vm_readv(neighbour.pid, &local, 1, &remote, 1, 0) > 0 && found == neighbour.mark;
}

/// The first of `ranks` makes it, and hands it to the others.
launch::Descriptor share_memory_file(launch::Bootstrap& bootstrap, const std::vector<Rank>& ranks,
                                     std::size_t bytes) {
  using launch::Handover;
  constexpr const char* record = "shm";
  if (bootstrap.rank() != ranks.front())
    return Handover::take(bootstrap.look_up_value<Handover::Ticket>(ranks.front(), record));
  launch::Descriptor file = create_memory_file(bytes);
  if (ranks.size() == 1) return file;
  const Handover handover;
  bootstrap.publish_value(record, handover.ticket());
  handover.give(file, ranks.size() - 1);
  return file;
}

}  // namespace

Node::Node(launch::Bootstrap& bootstrap, const EngineConfig& config, launch::Events& events)
    : by_rank_(static_cast<std::size_t>(bootstrap.size())) {
  const std::vector<Rank> ranks = bootstrap.placement().neighbours(bootstrap.rank());
  const Area area{config, ranks.size(), by_rank_.size()};
  check_memory(config, area, ranks.size());
  const std::size_t bytes = ranks.size() * (area.bytes + sizeof(Introduction));
  memory_ = Mapping{bytes, share_memory_file(bootstrap, ranks, bytes)};

  neighbours_.reserve(ranks.size());
  for (const Rank rank : ranks) {
    std::byte* start = memory_.start() + neighbours_.size() * area.bytes;
    neighbours_.push_back(
        {.signals = reinterpret_cast<Signals*>(start),
         .inbox = {start + area.inbox, config, !bootstrap.crowded()},
         .doorbells = reinterpret_cast<std::atomic<std::uint8_t>*>(start + area.doorbells),
         .wants_room = reinterpret_cast<std::atomic<bool>*>(start + area.wants_room),
         .rings = start + area.rings,
         .rank = rank});
    by_rank_[static_cast<std::size_t>(rank)] = &neighbours_.back();
  }
  self_ = &(*this)[bootstrap.rank()];
  meet_neighbours(bootstrap, events, memory_.start() + ranks.size() * area.bytes);
}

void Node::meet_neighbours(launch::Bootstrap& bootstrap, launch::Events& events, std::byte* table) {
  auto* introductions = reinterpret_cast<Introduction*>(table);
  // Where a rank is alone, nobody else could have the mark.
  std::uint64_t mark = 0;
  Introduction& own = introductions[index_of(*self_)];
  if (size() > 1) {
    std::random_device random;
    mark = std::uniform_int_distribution<std::uint64_t>{}(random);
    own.door = events.open_door();
    // Under Yama, only a process's ancestors could otherwise copy from it.
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  }
  own.pid = getpid();
  own.mark = mark;
  own.address_of_mark = &mark;
  bootstrap.barrier();

  const bool wanted = launch::environment_value("POLLAB_SINGLE_COPY") != "0";
  const Introduction& next = introductions[(index_of(*self_) + 1) % size()];
  own.can_copy_from_next = wanted && can_read_from(next);
  if (wanted && !own.can_copy_from_next && size() > 1) {
    bootstrap.note(
        "the ranks of a node may not read each other's memory, as between containers, so their "
        "large messages were copied twice; start a node's ranks in one PID and user namespace.");
  }
  bootstrap.barrier();

  single_copy_ = true;
  for (Neighbour& neighbour : neighbours_) {
    const Introduction& introduction = introductions[index_of(neighbour)];
    neighbour.pid = introduction.pid;
    neighbour.door = introduction.door;
    single_copy_ = single_copy_ && introduction.can_copy_from_next;
  }
}

}  // namespace pollab::shm
