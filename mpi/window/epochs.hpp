// Whom a rank may access through a window and when: fences, post and start, and locks.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "pollab/engine/one_sided.hpp"
#include "pollab/mpi/window/access.hpp"

namespace pollab::mpi {

/// Ranks are members of the window, and have been checked. `any_source` stands for all of them.
class Epochs {
 public:
  /// The program itself reads and writes other members' memory, if that is `shared`.
  Epochs(Process& process, Communicator& comm, bool shared)
      : process_(process), comm_(comm), is_shared_(shared) {}

  /// Throws unless an epoch allows an access to the member, and waits until it may begin.
  void admit(Rank member);
  void add(SharedAccess access) { accesses_.add(std::move(access)); }
  [[nodiscard]] bool is_passive() const { return kind_ == Kind::lock || kind_ == Kind::lock_all; }

  void fence(int assertions);

  void post(const Members& origins, int assertions);
  void start(const Members& targets, int assertions);
  void complete();
  /// Says whether the exposure has ended. Unless it `waits`, it makes at most one pass.
  bool end_exposure(bool waits);

  void lock(Rank member, LockMode mode, int assertions);
  void unlock(Rank member);
  void lock_all(int assertions);
  void unlock_all();
  void flush(Rank member);
  void flush_locally(Rank member);
  /// Orders the program's loads and stores, and makes a pass for a loop that watches its memory.
  void sync();

  /// Collective. Afterwards no member has anything under way.
  void close();

 private:
  enum class Kind : std::uint8_t { none, fence, start, lock, lock_all };

  /// Leave to access one member, once its lock is granted or its post has arrived.
  struct Permit {
    SharedAccess grant;
    /// False if the program has asserted that there is no need.
    bool is_checked = false;
  };

  void begin(Kind kind);
  void check_idle() const;
  void check_kind(Kind kind) const;
  void check_passive(Rank member) const;
  void await_permit(Rank member);
  void request_lock(Rank member, LockMode mode, bool is_checked);
  [[nodiscard]] Request give_up(Rank member, const Permit& permit);
  void settle(Rank member, std::vector<Request> requests);
  [[nodiscard]] SharedAccess hold(Rank member, Request request) const;
  [[nodiscard]] std::vector<Rank> members_of(const Members& group) const;
  [[nodiscard]] Envelope envelope(Rank member, Tag tag) const {
    return {comm_.members[member], tag, comm_.context};
  }
  [[nodiscard]] WindowAt at(Rank member) const {
    return {member == any_source ? any_source : comm_.members[member], comm_.context};
  }
  [[nodiscard]] OneSided& engine() const { return process_.endpoint->one_sided(); }

  Process& process_;
  Communicator& comm_;
  const bool is_shared_;
  Kind kind_ = Kind::none;
  /// A fence begins an epoch only if an access follows it.
  bool accessed_since_fence_ = false;
  /// Under MPI_Win_lock_all, a member's lock is taken at the first access to it.
  bool locks_on_demand_ = false;
  std::map<Rank, Permit> permits_;
  /// The receives that the origins' MPI_Win_complete will meet.
  std::optional<std::vector<Request>> exposure_;
  AccessList accesses_;
};

}  // namespace pollab::mpi
