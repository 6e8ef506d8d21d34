#include "pollab/mpi/window/access.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

namespace pollab::mpi {
namespace {

constexpr std::size_t most_open_accesses = 1024;
constexpr std::size_t most_queued_bytes = 64 << 20;

}  // namespace

Access::~Access() {
  if (request != nullptr && process_.endpoint != nullptr) process_.endpoint->detach(request);
}

void Access::finish() {
  if (!is_complete()) process_.endpoint->wait_all({&request, 1});
  deliver();
}

void AccessList::add(SharedAccess access) {
  queued_bytes_ += access->queued_bytes;
  open_.push_back(std::move(access));
  while (!open_.empty()) {
    const SharedAccess oldest = open_.front();
    const bool is_full = open_.size() > most_open_accesses ||
                         queued_bytes_ - open_.back()->queued_bytes > most_queued_bytes;
    if (!is_full && !oldest->is_complete()) return;
    oldest->finish();
    // Another thread may have taken it meanwhile.
    if (open_.empty() || open_.front() != oldest) continue;
    queued_bytes_ -= oldest->queued_bytes;
    open_.pop_front();
  }
}

bool AccessList::finish_locally(Rank member) {
  std::vector<SharedAccess> awaited;
  std::ranges::copy_if(open_, std::back_inserter(awaited), [&](const SharedAccess& access) {
    return access->queued_bytes == 0 && (member == any_source || access->target == member);
  });
  const bool waits = !std::ranges::all_of(awaited, &Access::is_complete);
  for (const SharedAccess& access : awaited) access->finish();
  std::erase_if(open_, [&](const SharedAccess& access) {
    if (!access->staging.empty() || !access->is_complete()) return false;
    queued_bytes_ -= access->queued_bytes;
    return true;
  });
  return waits;
}

}  // namespace pollab::mpi
