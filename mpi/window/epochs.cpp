#include "pollab/mpi/window/epochs.hpp"

#include <algorithm>
#include <utility>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/launch/futex.hpp"

namespace pollab::mpi {
namespace {

constexpr Tag posted_tag = 0;
constexpr Tag completed_tag = 1;

void check_assertions(int assertions, int allowed) {
  if ((assertions & ~allowed) != 0)
    fail(MPI_ERR_ASSERT, "the assertion {} does not apply to it", assertions & ~allowed);
}

bool needs_check(int assertions) {
  return (assertions & MPI_MODE_NOCHECK) == 0;
}

}  // namespace

void Epochs::check_idle() const {
  static constexpr const char* endings[] = {"", "MPI_Win_fence", "MPI_Win_complete",
                                            "MPI_Win_unlock", "MPI_Win_unlock_all"};
  if (kind_ == Kind::none || (kind_ == Kind::fence && !accessed_since_fence_)) return;
  fail(MPI_ERR_RMA_SYNC, "an epoch is open, which {} has to end first",
       endings[static_cast<std::size_t>(kind_)]);
}

void Epochs::check_kind(Kind kind) const {
  if (kind_ == kind) return;
  fail(MPI_ERR_RMA_SYNC, "it needs {} first",
       kind == Kind::start ? "MPI_Win_start" : "MPI_Win_lock_all");
}

void Epochs::check_passive(Rank member) const {
  if (!is_passive()) fail(MPI_ERR_RMA_SYNC, "it needs MPI_Win_lock or MPI_Win_lock_all first");
  if (kind_ == Kind::lock && member != any_source && !permits_.contains(member))
    fail(MPI_ERR_RMA_SYNC, "rank {} is not locked", member);
}

void Epochs::begin(Kind kind) {
  check_idle();
  kind_ = kind;
}

void Epochs::admit(Rank member) {
  if (kind_ == Kind::none) {
    fail(MPI_ERR_RMA_SYNC,
         "no epoch is open: call MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
  }
  if (kind_ == Kind::fence) {
    accessed_since_fence_ = true;
    return;
  }
  if (kind_ != Kind::lock_all && !permits_.contains(member)) {
    fail(MPI_ERR_RMA_SYNC, "rank {} is not {}", member,
         kind_ == Kind::lock ? "locked" : "in the group of MPI_Win_start");
  }
  await_permit(member);
}

void Epochs::await_permit(Rank member) {
  if (locks_on_demand_ && !permits_.contains(member)) request_lock(member, LockMode::shared, true);
  const auto permit = permits_.find(member);
  if (permit == permits_.end() || !permit->second.grant) return;
  SharedAccess {
    permit->second.grant
    } -> finish();
  if (const auto again = permits_.find(member); again != permits_.end()) again->second.grant = {};
  launch::full_fence();
}

SharedAccess Epochs::hold(Rank member, Request request) const {
  auto access = std::make_shared<Access>(process_, member);
  access->request = request;
  return access;
}

// A loop of accesses that never have to wait must still serve the other ranks, and let time pass.
void Epochs::settle(Rank member, std::vector<Request> requests) {
  Endpoint& endpoint = *process_.endpoint;
  const auto is_complete = [&](Request request) { return endpoint.status(request).has_value(); };
  if (std::ranges::all_of(requests, is_complete)) {
    endpoint.progress();
  } else {
    endpoint.wait_all(requests);
  }
  for (const Request request : requests) endpoint.release(request);
  accesses_.finish_locally(member);
}

void Epochs::fence(int assertions) {
  check_assertions(assertions,
                   MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  if (kind_ != Kind::fence) check_idle();
  if (exposure_) fail(MPI_ERR_RMA_SYNC, "an epoch is open, which MPI_Win_wait has to end first");
  if (std::exchange(accessed_since_fence_, false)) {
    process_.endpoint->wait(engine().flush(at(any_source)));
    accesses_.finish_locally(any_source);
  }
  // Even with nothing to complete, since a put would not wait for its target to get here.
  collectives::run(*process_.endpoint, comm_.next_team(), collectives::barrier);
  kind_ = (assertions & MPI_MODE_NOSUCCEED) != 0 ? Kind::none : Kind::fence;
}

std::vector<Rank> Epochs::members_of(const Members& group) const {
  std::vector<Rank> members = group.ranks();
  for (Rank& member : members) {
    member = comm_.members.find(member);
    if (member == MPI_UNDEFINED) fail(MPI_ERR_GROUP, "the group has a rank that the window lacks");
  }
  return members;
}

void Epochs::post(const Members& origins, int assertions) {
  check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
  if (exposure_) fail(MPI_ERR_RMA_SYNC, "an epoch is open, which MPI_Win_wait has to end first");
  Endpoint& endpoint = *process_.endpoint;
  std::vector<Request> completions;
  for (const Rank origin : members_of(origins)) {
    if (needs_check(assertions)) endpoint.detach(endpoint.isend({}, envelope(origin, posted_tag)));
    completions.push_back(endpoint.irecv({}, envelope(origin, completed_tag)));
  }
  exposure_ = std::move(completions);
}

void Epochs::start(const Members& targets, int assertions) {
  check_assertions(assertions, MPI_MODE_NOCHECK);
  const std::vector<Rank> members = members_of(targets);
  begin(Kind::start);
  for (const Rank target : members) {
    Permit& permit = permits_[target];
    if (needs_check(assertions))
      permit.grant = hold(target, process_.endpoint->irecv({}, envelope(target, posted_tag)));
  }
  // The program may store to a target's memory at once, but cannot wait for its own post.
  for (const Rank target : members) {
    if (is_shared_ && target != comm_.self) await_permit(target);
  }
}

void Epochs::complete() {
  check_kind(Kind::start);
  Endpoint& endpoint = *process_.endpoint;
  endpoint.wait(engine().flush(at(any_source)));
  accesses_.finish_locally(any_source);
  kind_ = Kind::none;
  // A target that was never accessed may not have posted yet. Its receive is left to the engine.
  std::vector<Request> sends;
  for (const auto& [target, permit] : std::exchange(permits_, {}))
    sends.push_back(endpoint.isend({}, envelope(target, completed_tag)));
  for (const Request send : sends) endpoint.wait(send);
}

bool Epochs::end_exposure(bool waits) {
  if (!exposure_) fail(MPI_ERR_RMA_SYNC, "it needs MPI_Win_post first");
  Endpoint& endpoint = *process_.endpoint;
  const auto is_complete = [&](Request request) { return endpoint.status(request).has_value(); };
  if (waits) {
    endpoint.wait_all(*exposure_);
  } else if (!std::ranges::all_of(*exposure_, is_complete)) {
    endpoint.progress(*exposure_);
    if (!std::ranges::all_of(*exposure_, is_complete)) return false;
  }
  for (const Request request : *exposure_) endpoint.release(request);
  exposure_.reset();
  return true;
}

void Epochs::request_lock(Rank member, LockMode mode, bool is_checked) {
  permits_[member] = {is_checked ? hold(member, engine().lock(at(member), mode)) : nullptr,
                      is_checked};
}

Request Epochs::give_up(Rank member, const Permit& permit) {
  return permit.is_checked ? engine().unlock(at(member)) : engine().flush(at(member));
}

void Epochs::lock(Rank member, LockMode mode, int assertions) {
  check_assertions(assertions, MPI_MODE_NOCHECK);
  if (kind_ != Kind::lock) begin(Kind::lock);
  if (permits_.contains(member)) fail(MPI_ERR_RMA_SYNC, "rank {} is locked already", member);
  request_lock(member, mode, needs_check(assertions));
  await_permit(member);
}

void Epochs::unlock(Rank member) {
  if (kind_ == Kind::lock_all) check_idle();
  check_passive(member);
  launch::full_fence();
  const Request request = give_up(member, permits_.extract(member).mapped());
  if (permits_.empty()) kind_ = Kind::none;
  settle(member, {request});
}

// Asking every member would cost a job the square of its ranks in messages. Only memory that the
// program can reach by itself has to be locked at once, and rank order keeps that from deadlock.
void Epochs::lock_all(int assertions) {
  check_assertions(assertions, MPI_MODE_NOCHECK);
  begin(Kind::lock_all);
  locks_on_demand_ = needs_check(assertions);
  for (Rank member = 0; is_shared_ && member < comm_.members.size(); ++member) await_permit(member);
  await_permit(comm_.self);
}

void Epochs::unlock_all() {
  check_kind(Kind::lock_all);
  launch::full_fence();
  std::vector<Request> requests;
  if (!std::exchange(locks_on_demand_, false)) requests.push_back(engine().flush(at(any_source)));
  for (const auto& [member, permit] : std::exchange(permits_, {}))
    requests.push_back(give_up(member, permit));
  kind_ = Kind::none;
  settle(any_source, std::move(requests));
}

void Epochs::flush(Rank member) {
  check_passive(member);
  launch::full_fence();
  settle(member, {engine().flush(at(member))});
}

void Epochs::flush_locally(Rank member) {
  check_passive(member);
  if (!accesses_.finish_locally(member)) process_.endpoint->progress();
}

void Epochs::sync() {
  launch::full_fence();
  process_.endpoint->progress();
}

void Epochs::close() {
  check_idle();
  fence(MPI_MODE_NOSUCCEED);
}

}  // namespace pollab::mpi
