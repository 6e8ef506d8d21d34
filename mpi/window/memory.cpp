#include "pollab/mpi/window/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <mutex>

#include "pollab/engine/errors.hpp"
#include "pollab/mpi/library/algorithms.hpp"

namespace pollab::mpi {
namespace {

/// The offsets that the items' data covers, from their address.
Bounds reach_of(const Data& items) {
  MPI_Aint last = 0;
  if (__builtin_mul_overflow(items.count - 1, items.type->extent(), &last) ||
      last > largest_window || last < -largest_window)
    fail(MPI_ERR_RMA_RANGE, "the target's items span more than {} bytes", largest_window);
  const Bounds one = items.type->true_bounds();
  return {one.lower + std::min(last, 0L), one.upper + std::max(last, 0L)};
}

/// No two windows have the same context and first member.
template <class Directory>
std::shared_ptr<Directory> directory_of(const Communicator& comm) {
  // Never destroyed, since a program may free a window from its own destructors.
  static auto& known = *new std::map<std::pair<Context, Rank>, std::weak_ptr<Directory>>;
  const std::pair key{comm.context, comm.members[0]};
  if (auto directory = known[key].lock()) return directory;
  const auto forget = [key](Directory* unused) {
    known.erase(key);
    delete unused;
  };
  std::shared_ptr<Directory> directory{new Directory, forget};
  directory->parts.resize(static_cast<std::size_t>(comm.members.size()));
  known[key] = directory;
  return directory;
}

}  // namespace

WindowMemory::WindowMemory(Process& process, Communicator& comm, const WindowOrder& order)
    : process_(process), comm_(comm), own_(order) {
  if (own_.flavor == MPI_WIN_FLAVOR_ALLOCATE) allocate();
  if (is_shared()) {
    exchange_parts({});
    share();
  }
  // Each origin chooses by the target's own hint whether to use the adapter's atomics.
  OneSided& engine = process.endpoint->one_sided();
  engine.open_window(comm.context, {.server = this, .adapter_atomics = true});
  // Either collective keeps every member from an access until all have opened the window.
  if (is_shared() || is_dynamic()) {
    collectives::run(*process.endpoint, comm.next_team(), collectives::barrier);
  } else {
    exchange_parts(own_.size == 0 ? RemoteAddress{} : engine.expose(comm.context, own_bytes()));
  }
}

void WindowMemory::allocate() {
  if (own_.size == 0) return;
  if (posix_memalign(&own_.base, alignof(Guard), static_cast<std::size_t>(own_.size)) != 0)
    fail(MPI_ERR_NO_MEM, "there is no room for {} bytes", own_.size);
  allocated_ = {own_.base, std::free};
}

void WindowMemory::exchange_parts(RemoteAddress start) {
  directory_ = directory_of<Directory>(comm_);
  const Part part{start, own_.size, own_.unit, own_.adapter_atomics, own_.page_aligned};
  const Bytes all = std::as_writable_bytes(std::span{directory_->parts});
  collectives::run(*process_.endpoint, comm_.next_team(), algorithms::allgather,
                   std::as_bytes(std::span{&part, 1}), all,
                   algorithms::Partition{.block_bytes = sizeof part});
  process_.endpoint->forget_memory(all);
}

void WindowMemory::share() {
  Endpoint& endpoint = *process_.endpoint;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::vector<std::size_t> offsets;
  std::size_t end = directory_->parts.size() * sizeof(Guard);
  for (const Part& part : directory_->parts) {
    const Rank member = static_cast<Rank>(offsets.size());
    if (endpoint.node_of(comm_.members[member]) != endpoint.node_of(comm_.members[0])) {
      fail(MPI_ERR_RMA_SHARED,
           "ranks 0 and {} are on different nodes; use a communicator from MPI_Comm_split_type{}",
           member, process_.host.shares_process ? ", or raise platform.ranks_per_node" : "");
    }
    if (member == 0 || part.page_aligned != 0) end = (end + page - 1) / page * page;
    offsets.push_back(end);
    end += static_cast<std::size_t>(part.size);
    if (end > largest_window) fail(MPI_ERR_NO_MEM, "there is no room for {} bytes", end);
  }
  if (!directory_->segment) {
    directory_->segment = process_.host.shares_process
                              ? map_within_process(end)
                              : map_between_processes(process_, comm_, end);
    directory_->offsets = std::move(offsets);
  }
  own_.base = shared_part(comm_.self).base;
  ++process_.host.shared_windows;
  if (comm_.members.size() > 1) process_.host.note_shared_memory();
}

void WindowMemory::close() {
  process_.endpoint->one_sided().close_window(comm_.context);
  if (allocated_ || is_shared()) process_.endpoint->forget_memory(own_bytes());
  if (is_shared()) --process_.host.shared_windows;
}

WindowOrder WindowMemory::shared_part(Rank member) const {
  const auto index = static_cast<std::size_t>(member);
  const Part& part = directory_->parts[index];
  // An empty part has a place only among contiguous ones. Programs expect MPICH's null otherwise.
  const bool has_place = part.size > 0 || part.page_aligned == 0;
  return {own_.flavor, has_place ? directory_->segment.get() + directory_->offsets[index] : nullptr,
          part.size, part.unit};
}

WindowMemory::Place WindowMemory::locate(Rank member, MPI_Aint displacement, Data items) {
  Guard* const own_guard = member == comm_.self ? &guard_ : nullptr;
  if (is_dynamic()) {
    items.address = static_cast<std::uintptr_t>(displacement);
    if (own_guard != nullptr && !is_attached(items))
      fail(MPI_ERR_RMA_RANGE, "nothing of that size is attached at {:#x}", items.address);
    return {.data = items, .guard = own_guard};
  }

  const Part& part = directory_->parts[static_cast<std::size_t>(member)];
  MPI_Aint offset = 0;
  if (displacement < 0 || __builtin_mul_overflow(displacement, part.unit, &offset) ||
      offset > largest_window)
    fail(MPI_ERR_DISP, "the displacement {} is out of range", displacement);
  const Bounds reach = reach_of(items);
  if (offset + reach.lower < 0 || offset + reach.upper > part.size) {
    fail(MPI_ERR_RMA_RANGE, "it covers bytes {} to {}, and rank {}'s window has {}",
         offset + reach.lower, offset + reach.upper - 1, member, part.size);
  }
  items.address = static_cast<std::uintptr_t>(offset);
  if (is_shared()) {
    items.address += reinterpret_cast<std::uintptr_t>(shared_part(member).base);
    return {.data = items, .guard = reinterpret_cast<Guard*>(directory_->segment.get()) + member};
  }
  items.address += part.start.address;
  return {items, part.start.key, own_guard, part.adapter_atomics != 0};
}

void WindowMemory::attach(Bytes memory) {
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::uintptr_t end = begin + memory.size();
  const std::lock_guard lock{guard_};
  const auto next = attached_.upper_bound(begin);
  if ((next != attached_.end() && next->first < end) ||
      (next != attached_.begin() && std::prev(next)->second > begin && end > begin))
    fail(MPI_ERR_RMA_ATTACH, "some of the memory is attached already");
  attached_.emplace_hint(next, begin, end);
}

void WindowMemory::detach(const void* base) {
  const std::lock_guard lock{guard_};
  const auto piece = attached_.find(reinterpret_cast<std::uintptr_t>(base));
  if (piece == attached_.end()) fail(MPI_ERR_ARG, "no memory is attached at {}", base);
  attached_.erase(piece);
}

// A datatype may join several pieces, so only the two ends are looked up.
bool WindowMemory::is_attached(const Data& items) {
  const Bounds reach = reach_of(items);
  const auto covers = [&](MPI_Aint offset) {
    const std::uintptr_t address = items.address + static_cast<std::uintptr_t>(offset);
    auto piece = std::make_reverse_iterator(attached_.upper_bound(address));
    while (piece != attached_.rend() && piece->first == piece->second) ++piece;
    return piece != attached_.rend() && address < piece->second;
  };
  const std::lock_guard lock{guard_};
  return covers(reach.lower) && covers(reach.upper - 1);
}

std::vector<std::byte> WindowMemory::serve(Endpoint& endpoint, Rank origin, ConstBytes question) {
  const DecodedChange decoded{question};
  const Change& change = decoded.change;
  if (is_dynamic() && !is_attached(change.target)) {
    throw RunError{fmt::format(
        "rank {} accessed {} bytes at {:#x} of rank {}'s dynamic window, where they are not "
        "attached (MPI_ERR_RMA_RANGE)",
        origin, change.target.packed_bytes(), change.target.address, endpoint.rank())};
  }
  std::vector<std::byte> fetched(change.fetched_bytes);
  change.apply(endpoint, &guard_, fetched);
  return fetched;
}

}  // namespace pollab::mpi
