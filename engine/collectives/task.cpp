#include "pollab/engine/collectives/task.hpp"

#include <cstring>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/hollow.hpp"

namespace pollab::collectives {
namespace {

void check_not_truncated(const Status& status, Rank self) {
  if (status.outcome != Status::Outcome::truncated) return;
  throw RunError("rank " + std::to_string(self) + " expected " + std::to_string(status.bytes) +
                 " bytes from rank " + std::to_string(status.source) +
                 " in a collective, and was sent more; every member must give the same size");
}

}  // namespace

Request Task::advance(Endpoint& endpoint) {
  while (handle_ && !handle_.done()) {
    promise_type& promise = handle_.promise();
    if (const Request blocked_on = promise.child.advance(endpoint)) return blocked_on;
    if (promise.awaited != nullptr) {
      if (!endpoint.status(promise.awaited)) return promise.awaited;
      const Status status = endpoint.release(std::exchange(promise.awaited, nullptr));
      check_not_truncated(status, endpoint.rank());
    }
    handle_.resume();
  }
  return nullptr;
}

Team::~Team() {
  // An unfinished task is destroyed with the engine, which its scratch memory must not call.
  endpoint_ = nullptr;
}

Request Team::advance(Endpoint& endpoint) {
  endpoint_ = &endpoint;
  return task_.advance(endpoint);
}

void Team::copy(ConstBytes from, Bytes to) {
  if (from.empty() || from.data() == to.data()) return;
  endpoint_->charge(Work::copy, from.size());
  if (!either_is_hollow(to.data(), from.data())) std::memcpy(to.data(), from.data(), from.size());
}

}  // namespace pollab::collectives
