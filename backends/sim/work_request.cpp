#include "pollab/backends/sim/work_request.hpp"

#include <new>

namespace pollab::sim {

WorkRequest& WorkRequestPool::take(WorkRequest::Verb verb, ConstBytes payload) {
  const bool hollow = is_hollow(payload.data());
  void* memory = nullptr;
  if (!hollow && payload.size() > small_payload_bytes) {
    memory = ::operator new(sizeof(WorkRequest) + payload.size());
  } else {
    if (spare_.empty()) {
      for (Block& block : slabs_.emplace_back()) spare_.push_back(&block);
    }
    memory = spare_.back();
    spare_.pop_back();
  }

  auto* request = new (memory) WorkRequest;
  request->verb = verb;
  request->payload_bytes = static_cast<std::uint32_t>(payload.size());
  request->has_hollow_payload = hollow;
  if (!hollow && !payload.empty()) std::memcpy(request->payload(), payload.data(), payload.size());
  return *request;
}

void WorkRequestPool::give_back(WorkRequest& request) {
  if (!request.has_hollow_payload && request.payload_bytes > small_payload_bytes)
    return ::operator delete(&request);
  spare_.push_back(&request);
}

}  // namespace pollab::sim
