// The requests that one wait or test names. Null and inactive ones are passed over.
#pragma once

#include <algorithm>
#include <optional>

#include "pollab/mpi/library/message_path.hpp"

namespace pollab::mpi {

class RequestList {
 public:
  RequestList(Process& process, MPI_Request* handles, int count)
      : process_(process), endpoint_(*process.endpoint), handles_(required(handles, count)) {}

  [[nodiscard]] PendingCall* active(std::size_t index) const {
    if (handles_[index] == MPI_REQUEST_NULL) return nullptr;
    PendingCall& pending = process_.requests.at(handles_[index]);
    return pending.kind != PendingCall::Kind::inactive ? &pending : nullptr;
  }

  [[gnu::flatten]] void wait_for_all() {
    while (!list_all()) [[unlikely]] wait_with_generalized();
    endpoint_.wait_all(process_.awaited);
  }

  /// After at most one pass.
  bool test_all() {
    Process::TestedList& last = process_.tested;
    if (last.removals == process_.requests.removals() &&
        std::ranges::equal(last.handles, handles_)) {
      if (drop_complete(last)) return true;
    } else if (survey().incomplete == nullptr) {
      return true;
    } else if (may_remember()) {
      last.handles.assign(handles_.begin(), handles_.end());
      last.incomplete = process_.awaited;
      last.removals = process_.requests.removals();
      last.completions = *endpoint_.completion_count();
    } else {
      endpoint_.progress(process_.awaited);
      return survey().incomplete == nullptr;
    }
    endpoint_.progress(last.incomplete);
    return drop_complete(last);
  }

  struct Survey {
    int first_complete = MPI_UNDEFINED;
    const PendingCall* incomplete = nullptr;
    bool awaits_program = false;

    /// Whether a request is complete, or none is active.
    [[nodiscard]] bool any() const {
      return first_complete != MPI_UNDEFINED || incomplete == nullptr;
    }
  };

  Survey wait_for_any() {
    Survey found = survey();
    for (; !found.any(); found = survey()) {
      if (process_.awaited.empty() || (found.awaits_program && process_.threads != nullptr)) {
        wait_with_generalized();
      } else {
        endpoint_.wait_any(process_.awaited);
      }
    }
    return found;
  }

  /// After at most one pass.
  Survey test_any() {
    if (const Survey found = survey(); found.any()) return found;
    endpoint_.progress(process_.awaited);
    return survey();
  }

  /// Takes an index, or MPI_UNDEFINED for none.
  void conclude_one(int index, MPI_Status* status) {
    const auto place = static_cast<std::size_t>(index);
    PendingCall* pending = index != MPI_UNDEFINED ? active(place) : nullptr;
    if (pending == nullptr) return set_empty_status(status);
    if (conclude_leading(handles_.subspan(place, 1), status) == 1) return;
    if (conclude(*pending, handles_[place], status) != MPI_SUCCESS) throw Error{*failure_};
  }

  void conclude_all(MPI_Status* statuses) {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      MPI_Status* const status = is_ignored(statuses) ? MPI_STATUS_IGNORE : &statuses[index];
      if (const std::size_t count = conclude_leading(handles_.subspan(index), status)) {
        index += count - 1;
      } else if (PendingCall* pending = active(index)) {
        conclude_into(*pending, handles_[index], statuses, index);
      } else {
        set_empty_status(status);
      }
    }
    check_statuses();
  }

  void conclude_some(const Survey& found, int& done, int* indices, MPI_Status* statuses) {
    done = found.first_complete == MPI_UNDEFINED && found.incomplete == nullptr ? MPI_UNDEFINED : 0;
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      PendingCall* pending = active(index);
      if (pending == nullptr || !pending->is_complete(endpoint_)) continue;
      MPI_Status* const status = is_ignored(statuses) ? MPI_STATUS_IGNORE : &statuses[done];
      if (conclude_leading(handles_.subspan(index, 1), status) == 0)
        conclude_into(*pending, handles_[index], statuses, static_cast<std::size_t>(done));
      (&required(indices))[done++] = static_cast<int>(index);
    }
    check_statuses();
  }

 private:
  // Most lists hold only plain requests, which succeed. These two go as far as that is so, in loops
  // small enough to run in registers, and say how far that was.
  std::size_t list_leading() {
    // Not cleared first, since it is often as long as last time.
    process_.awaited.resize(handles_.size());
    Request* const first = process_.awaited.data();
    Request* next = first;
    for (const MPI_Request handle : handles_) {
      const PendingCall* pending = process_.requests.find(handle);
      if (pending == nullptr || !pending->plain) [[unlikely]]
        break;
      *next++ = pending->request;
    }
    process_.awaited.resize(static_cast<std::size_t>(next - first));
    return process_.awaited.size();
  }

  /// The requests are complete. It overwrites `Process::awaited`.
  [[gnu::flatten, gnu::noinline]] std::size_t conclude_leading(std::span<MPI_Request> handles,
                                                               MPI_Status* statuses) {
    // After a failure, each status needs a code. With orphans, each completion must check them.
    if (failure_ || !process_.orphans.empty()) return 0;
    std::vector<Request>& concluded = process_.awaited;
    if (concluded.size() < handles.size()) concluded.resize(handles.size());
    Request* next = concluded.data();
    const std::ptrdiff_t status_step = is_ignored(statuses) ? 0 : 1;
    MPI_Status* status = is_ignored(statuses) ? nullptr : statuses;
    const std::size_t count = process_.requests.remove_while(handles, [&](PendingCall& pending) {
      if (!pending.plain || !pending.report_success(status)) return false;
      *next++ = pending.request;
      pending.clear_plain();
      status += status_step;
      return true;
    });
    if (count > 0) endpoint_.release_all({concluded.data(), count});
    return count;
  }

  /// Says whether none is left.
  bool drop_complete(Process::TestedList& list) const {
    if (list.incomplete.empty()) return true;
    const std::uint64_t count = *endpoint_.completion_count();
    if (std::exchange(list.completions, count) != count)
      std::erase_if(list.incomplete, [](Request one) { return one->is_complete(); });
    return list.incomplete.empty();
  }

  /// Only plain requests, which no other thread can test or complete.
  [[nodiscard]] bool may_remember() const {
    return endpoint_.completion_count() != nullptr &&
           std::ranges::all_of(handles_, [this](MPI_Request handle) {
             return handle == MPI_REQUEST_NULL || process_.requests.at(handle).plain;
           });
  }

  /// Lists, in `Process::awaited`, what the requests wait for. False if one awaits the program.
  bool list_all() {
    for (std::size_t index = list_leading(); index < handles_.size(); ++index) {
      const PendingCall* pending = active(index);
      if (pending == nullptr) continue;
      if (pending->awaits_program()) return false;
      pending->list_awaited(process_.awaited);
    }
    return true;
  }

  /// Until one more of the requests is complete, or another thread completes a generalized one.
  [[gnu::noinline]] void wait_with_generalized() {
    if (process_.threads == nullptr) {
      fail(MPI_ERR_REQUEST,
           "this would wait for ever: no other thread may call MPI_Grequest_complete");
    }
    survey();
    process_.threads->wait_for_alert(process_.awaited);
  }

  /// Also lists, in `Process::awaited`, what the incomplete requests wait for.
  Survey survey() {
    Survey found;
    process_.awaited.clear();
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      const PendingCall* pending = active(index);
      if (pending == nullptr) continue;
      const Request obstacle = pending->obstacle(endpoint_);
      if (obstacle != nullptr) process_.awaited.push_back(obstacle);
      if (obstacle != nullptr || pending->awaits_program()) {
        found.incomplete = pending;
        found.awaits_program |= pending->awaits_program();
      } else if (found.first_complete == MPI_UNDEFINED) {
        found.first_complete = static_cast<int>(index);
      }
    }
    return found;
  }

  [[gnu::noinline]] int conclude(PendingCall& pending, MPI_Request& handle, MPI_Status* status) {
    const int code = pending.conclude(process_, status);
    if (code != MPI_SUCCESS) note_failure(pending, code);
    if (!pending.recipe) process_.requests.remove_checked(handle);
    return code;
  }

  void conclude_into(PendingCall& pending, MPI_Request& handle, MPI_Status* statuses,
                     std::size_t place) {
    const bool failed_before = failure_.has_value();
    const int code =
        conclude(pending, handle, is_ignored(statuses) ? MPI_STATUS_IGNORE : &statuses[place]);
    if (failure_ && !is_ignored(statuses)) report_code(code, statuses, place, !failed_before);
  }

  /// MPI_ERROR is written only if some request fails, and then in every status.
  [[gnu::noinline]] static void report_code(int code, MPI_Status* statuses, std::size_t place,
                                            bool is_first_failure) {
    for (std::size_t earlier = 0; is_first_failure && earlier < place; ++earlier)
      statuses[earlier].MPI_ERROR = MPI_SUCCESS;
    statuses[place].MPI_ERROR = code;
  }

  [[gnu::noinline]] void note_failure(const PendingCall& pending, int code) {
    if (!failure_) failure_ = pending.error(code);
  }

  void check_statuses() const {
    if (failure_) throw Error{MPI_ERR_IN_STATUS, failure_->detail, failure_->comm};
  }

  Process& process_;
  Endpoint& endpoint_;
  std::span<MPI_Request> handles_;
  std::optional<Error> failure_;
};

}  // namespace pollab::mpi
