// The one-sided calls that a rank has started on a window, and not yet seen complete.
#pragma once

#include <deque>
#include <memory>

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// One of the engine's requests, which a flush, an MPI_Request and several threads may all await.
class Access {
 public:
  Access(Process& process, Rank its_target) : target(its_target), process_(process) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();

  [[nodiscard]] bool is_complete() const {
    return request == nullptr || process_.endpoint->status(request).has_value();
  }
  /// Unpacks what a complete access has fetched, the first time only.
  void deliver() { staging.finish(*process_.endpoint, fetched_bytes); }
  void finish();

  const Rank target;
  /// Null if it needed none.
  Request request = nullptr;
  Staging staging;
  std::size_t fetched_bytes = 0;
  /// Of the copy that is waiting to leave, if the program's buffers are free already.
  std::size_t queued_bytes = 0;

 private:
  Process& process_;
};

using SharedAccess = std::shared_ptr<Access>;

class AccessList {
 public:
  /// It waits for the oldest if there are too many, so an epoch of any length takes bounded memory.
  void add(SharedAccess access);
  /// Until the program's buffers for this member, or with `any_source` for all, are its own again.
  /// Says whether it had to wait.
  bool finish_locally(Rank member);

 private:
  std::deque<SharedAccess> open_;
  std::size_t queued_bytes_ = 0;
};

}  // namespace pollab::mpi
