// Waiting for requests, testing them, and reading their statuses.

#include <optional>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {
namespace {

/// The requests that one call names. Null and inactive ones are passed over.
class RequestList {
 public:
  RequestList(Process& process, MPI_Request* handles, int count)
      : process_(process), endpoint_(*process.endpoint), handles_(required(handles, count)) {}

  [[nodiscard]] Activity* active(std::size_t index) const {
    if (handles_[index] == MPI_REQUEST_NULL) return nullptr;
    Activity& activity = process_.requests.at(handles_[index]);
    return activity.kind != Activity::Kind::inactive ? &activity : nullptr;
  }

  [[gnu::flatten]] void wait_for_all() {
    process_.awaited.clear();
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      if (const Activity* activity = active(index)) activity->list_awaited(process_.awaited);
    }
    endpoint_.wait_all(process_.awaited);
  }

  /// After at most one pass.
  bool test_all() {
    if (survey().incomplete == nullptr) return true;
    endpoint_.progress(process_.awaited);
    return survey().incomplete == nullptr;
  }

  struct Survey {
    int first_complete = MPI_UNDEFINED;
    const Activity* incomplete = nullptr;

    /// Whether a request is complete, or none is active.
    [[nodiscard]] bool any() const {
      return first_complete != MPI_UNDEFINED || incomplete == nullptr;
    }
  };

  Survey wait_for_any() {
    Survey found = survey();
    for (; !found.any(); found = survey()) {
      if (process_.awaited.empty()) found.incomplete->list_awaited(process_.awaited);
      endpoint_.wait_any(process_.awaited);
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
    if (index == MPI_UNDEFINED || active(static_cast<std::size_t>(index)) == nullptr)
      return set_empty_status(status);
    if (conclude(static_cast<std::size_t>(index), status) != MPI_SUCCESS) throw Error{*failure_};
  }

  [[gnu::flatten]] void conclude_all(MPI_Status* statuses) {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      if (active(index) != nullptr) {
        conclude_into(index, statuses, index);
      } else if (!is_ignored(statuses)) {
        set_empty_status(&statuses[index]);
      }
    }
    check_statuses();
  }

  void conclude_some(const Survey& found, int& done, int* indices, MPI_Status* statuses) {
    done = found.first_complete == MPI_UNDEFINED && found.incomplete == nullptr ? MPI_UNDEFINED : 0;
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      const Activity* activity = active(index);
      if (activity == nullptr || !activity->is_complete(endpoint_)) continue;
      conclude_into(index, statuses, static_cast<std::size_t>(done));
      (&required(indices))[done++] = static_cast<int>(index);
    }
    check_statuses();
  }

 private:
  /// Also lists, in `Process::awaited`, what the incomplete requests wait for.
  Survey survey() {
    Survey found;
    process_.awaited.clear();
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      const Activity* activity = active(index);
      if (activity == nullptr) continue;
      const Request obstacle = activity->obstacle(endpoint_);
      if (obstacle != nullptr) process_.awaited.push_back(obstacle);
      if (obstacle != nullptr || activity->awaits_program()) {
        found.incomplete = activity;
      } else if (found.first_complete == MPI_UNDEFINED) {
        found.first_complete = static_cast<int>(index);
      }
    }
    return found;
  }

  int conclude(std::size_t index, MPI_Status* status) {
    Activity& activity = process_.requests.at(handles_[index]);
    const int code = activity.conclude(process_, status);
    if (code != MPI_SUCCESS && !failure_) note_failure(activity, code);
    if (!activity.recipe) process_.requests.remove_checked(handles_[index]);
    return code;
  }

  /// MPI_ERROR is written only if some request fails, and then in every status.
  void conclude_into(std::size_t index, MPI_Status* statuses, std::size_t place) {
    const bool failed_before = failure_.has_value();
    const int code = conclude(index, is_ignored(statuses) ? MPI_STATUS_IGNORE : &statuses[place]);
    if (!failure_ || is_ignored(statuses)) return;
    for (std::size_t earlier = 0; !failed_before && earlier < place; ++earlier)
      statuses[earlier].MPI_ERROR = MPI_SUCCESS;
    statuses[place].MPI_ERROR = code;
  }

  [[gnu::noinline]] void note_failure(const Activity& activity, int code) {
    failure_ = activity.error(code);
  }

  void check_statuses() const {
    if (failure_) throw Error{MPI_ERR_IN_STATUS, failure_->detail, failure_->comm};
  }

  Process& process_;
  Endpoint& endpoint_;
  std::span<MPI_Request> handles_;
  std::optional<Error> failure_;
};

void free_generalized(Process& process, MPI_Request& handle) {
  Activity& activity = process.requests.at(handle);
  const int code = process.call_back(activity.generalized->release, activity.generalized->state);
  const Error error = activity.error(code);
  process.requests.remove(handle);
  if (code != MPI_SUCCESS) throw Error{error};
}

void free_request(Process& process, MPI_Request& handle) {
  Activity& activity = process.requests.at(handle);
  if (activity.awaits_program()) {
    activity.generalized->freed = true;
    handle = MPI_REQUEST_NULL;
    return;
  }
  if (activity.generalized) return free_generalized(process, handle);
  if (activity.kind == Activity::Kind::collective)
    fail(MPI_ERR_REQUEST, "a collective's request has to be completed");

  if (activity.kind == Activity::Kind::buffered_send) {
    activity.conclude(process, MPI_STATUS_IGNORE);
  } else if (!activity.staging.empty()) {
    process.orphans.push_back(std::move(activity));
    process.conclude_orphans();
  } else {
    for (const Request request : {activity.request, activity.companion}) {
      if (request != nullptr) process.endpoint->detach(request);
    }
  }
  process.requests.remove(handle);
}

template <class Status>
Status& given(Status* status) {
  if (is_ignored(status)) fail(MPI_ERR_ARG, "this function needs a status");
  return *status;
}

void set_elements(const Process& process, MPI_Status& status, MPI_Datatype type, MPI_Count count) {
  checked_count(count);
  set_outcome(status, process.type(type)->bytes_of(count), is_cancelled(status));
}

}  // namespace

extern "C" {

int PMPI_Wait(MPI_Request* request, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, request, 1};
    list.wait_for_all();
    list.conclude_one(0, status);
  });
}

int PMPI_Waitall(int count, MPI_Request requests[], MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.wait_for_all();
    list.conclude_all(statuses);
  });
}

int PMPI_Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    required(index) = list.wait_for_any().first_complete;
    list.conclude_one(*index, status);
  });
}

int PMPI_Waitsome(int count, MPI_Request requests[], int* done, int indices[],
                  MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.conclude_some(list.wait_for_any(), required(done), indices, statuses);
  });
}

int PMPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, request, 1};
    required(flag) = list.test_all();
    if (*flag != 0) list.conclude_one(0, status);
  });
}

int PMPI_Testall(int count, MPI_Request requests[], int* flag, MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    required(flag) = list.test_all();
    if (*flag != 0) list.conclude_all(statuses);
  });
}

int PMPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    const RequestList::Survey found = list.test_any();
    required(index) = found.first_complete;
    required(flag) = found.any();
    if (found.any()) list.conclude_one(*index, status);
  });
}

int PMPI_Testsome(int count, MPI_Request requests[], int* done, int indices[],
                  MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.conclude_some(list.test_any(), required(done), indices, statuses);
  });
}

int PMPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, &request, 1};
    required(flag) = list.test_all();
    if (*flag == 0) return;
    Activity* activity = list.active(0);
    if (activity == nullptr) return set_empty_status(status);
    if (const int code = activity->inspect(process, status)) throw activity->error(code);
  });
}

int PMPI_Request_free(MPI_Request* request) {
  return call([&](Process& process) { free_request(process, required(request)); });
}

int PMPI_Cancel(MPI_Request* request) {
  return call([&](Process& process) { process.requests.at(required(request)).cancel(process); });
}

int PMPI_Grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* release,
                        MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request) {
  return call([&](Process& process) {
    required(request) = process.requests.add(
        {.kind = Activity::Kind::generalized,
         .generalized = std::make_unique<Generalized>(
             Generalized{&required(query), &required(release), &required(cancel), state})});
  });
}

int PMPI_Grequest_complete(MPI_Request request) {
  return call([&](Process& process) {
    Generalized* generalized = process.requests.at(request).generalized.get();
    if (generalized == nullptr) fail(MPI_ERR_REQUEST, "it is not a generalized request");
    generalized->complete = true;
    if (generalized->freed) free_generalized(process, request);
  });
}

int PMPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call_any_time([&](Process& process) {
    const MPI_Count bytes = bytes_in(given(status));
    const auto size = static_cast<MPI_Count>(process.type(type)->size());
    if (size == 0) {
      required(count) = bytes == 0 ? 0 : MPI_UNDEFINED;
    } else {
      required(count) = bytes % size == 0 ? int_or_undefined(bytes / size) : MPI_UNDEFINED;
    }
  });
}

int PMPI_Get_elements(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call([&](Process& process) {
    required(count) = int_or_undefined(process.type(type)->elements_in(bytes_in(given(status))));
  });
}

int PMPI_Get_elements_x(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return call([&](Process& process) {
    required(count) = process.type(type)->elements_in(bytes_in(given(status)));
  });
}

int PMPI_Test_cancelled(const MPI_Status* status, int* flag) {
  return call([&](Process&) { required(flag) = is_cancelled(given(status)); });
}

int PMPI_Status_set_cancelled(MPI_Status* status, int flag) {
  return call([&](Process&) { set_outcome(given(status), bytes_in(given(status)), flag != 0); });
}

int PMPI_Status_set_elements(MPI_Status* status, MPI_Datatype type, int count) {
  return call([&](Process& process) { set_elements(process, given(status), type, count); });
}

int PMPI_Status_set_elements_x(MPI_Status* status, MPI_Datatype type, MPI_Count count) {
  return call([&](Process& process) { set_elements(process, given(status), type, count); });
}

}  // extern "C"
}  // namespace pollab::mpi
