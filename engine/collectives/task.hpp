// Collectives are coroutines that the engine resumes as their requests complete. So the
// non-blocking form is the only implementation, and a progress thread can advance it.
//
//   Task shift(Team& team, ConstBytes out, Bytes in) {
//     const Request receive = team.irecv(in, team.behind(1));
//     co_await team.isend(out, team.ahead(1));
//     co_await receive;
//   }
//   const Request request = start(endpoint, group, shift, out, in);
#pragma once

#include <coroutine>
#include <memory>
#include <utility>

#include "pollab/engine/collectives/group.hpp"

namespace pollab::collectives {

class Team;

/// A coroutine that may await a Request, which releases it, or another Task. It runs later than it
/// is called, so it takes a Team by reference and everything else by value.
class [[nodiscard]] Task {
 public:
  struct promise_type;

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// As Operation::advance. Throws RunError if a message was longer than its receive.
  Request advance(Endpoint& endpoint);

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

struct Task::promise_type {
  Request awaited = nullptr;
  Task child;

  Task get_return_object() { return Task{Handle::from_promise(*this)}; }
  static std::suspend_always initial_suspend() noexcept { return {}; }
  static std::suspend_always final_suspend() noexcept { return {}; }
  static void return_void() {}
  static void unhandled_exception() { throw; }

  /// A null request is passed over.
  std::suspend_always await_transform(Request request) {
    awaited = request;
    return {};
  }
  std::suspend_always await_transform(Task&& task) {
    child = std::move(task);
    return {};
  }
};

/// One call's view of its group and of the engine. Peers are named by their number in the group.
class Team final : public Operation {
 public:
  explicit Team(Group group) : group_(std::move(group)) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() override;

  void assign(Task task) { task_ = std::move(task); }
  Request advance(Endpoint& endpoint) override;

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] Rank rank() const { return group_.self; }
  [[nodiscard]] Rank size() const { return group_.size; }
  /// The member `distance` places on, or back, round the group. The distance is at most its size.
  [[nodiscard]] Rank ahead(Rank distance) const { return (rank() + distance) % size(); }
  [[nodiscard]] Rank behind(Rank distance) const { return ahead(size() - distance); }
  /// Valid until the next co_await, after which another thread may be running the task.
  [[nodiscard]] Endpoint& endpoint() const { return *endpoint_; }

  Request isend(ConstBytes data, Rank member) { return endpoint_->isend(data, envelope(member)); }
  Request irecv(Bytes buffer, Rank member) { return endpoint_->irecv(buffer, envelope(member)); }
  /// Copies all of `from`, and pays for it. It does nothing if the two are the same memory.
  void copy(ConstBytes from, Bytes to);
  /// Runs `algorithm(team, arguments...)` with `part` in the place of the whole group. Unlike other
  /// tasks it keeps references, so await it at once.
  template <class Algorithm, class... Arguments>
  Task among(const Group& part, Algorithm algorithm, const Arguments&... arguments) {
    Group whole = std::exchange(group_, part);
    co_await algorithm(*this, arguments...);
    group_ = std::move(whole);
  }

 private:
  friend class Scratch;

  [[nodiscard]] Envelope envelope(Rank member) const {
    return {group_.job_rank(member), group_.tag, group_.context};
  }

  Group group_;
  Endpoint* endpoint_ = nullptr;
  Task task_;
};

/// Uninitialized memory that a task borrows from the endpoint.
class Scratch {
 public:
  Scratch(Team& team, std::size_t bytes)
      : team_(team), block_(team.endpoint().borrow(bytes)), size_(bytes) {}
  ~Scratch() {
    if (team_.endpoint_ != nullptr) team_.endpoint_->give_back(std::move(block_));
  }

  [[nodiscard]] Bytes bytes() const { return {block_.memory.get(), size_}; }

 private:
  Team& team_;
  ScratchBlock block_;
  std::size_t size_;
};

/// Begins `algorithm(team, arguments...)`. Buffers belong to it until the request is complete.
template <class Algorithm, class... Arguments>
Request start(Endpoint& endpoint, Group group, Algorithm algorithm, Arguments&&... arguments) {
  auto team = std::make_unique<Team>(std::move(group));
  team->assign(algorithm(*team, std::forward<Arguments>(arguments)...));
  return endpoint.start(std::move(team));
}

/// The blocking form.
template <class Algorithm, class... Arguments>
void run(Endpoint& endpoint, Group group, Algorithm algorithm, Arguments&&... arguments) {
  endpoint.wait(
      start(endpoint, std::move(group), algorithm, std::forward<Arguments>(arguments)...));
}

}  // namespace pollab::collectives
