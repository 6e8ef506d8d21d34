#include "pollab/backends/sim/work_request.hpp"

#include <new>

#include "pollab/engine/copy_bytes.hpp"

namespace pollab::sim {

WorkRequest& WorkRequestPool::take(WorkRequest::Verb verb, ConstBytes payload) {
  const bool hollow = is_hollow(payload.data());
  const bool is_small = hollow || payload.size() <= small_payload_bytes;
  if (is_small && spare_.empty()) add_slab();
  void* const memory =
      is_small ? spare_.back() : ::operator new(sizeof(WorkRequest) + payload.size());
  if (is_small) spare_.pop_back();

  auto* request = new (memory) WorkRequest;
  request->verb = verb;
  request->payload_bytes = static_cast<std::uint32_t>(payload.size());
  request->has_hollow_payload = hollow;
  if (!hollow) copy_bytes(request->payload(), payload);
  return *request;
}

void WorkRequestPool::add_slab() {
  for (Block& block : slabs_.emplace_back()) spare_.push_back(&block);
}

void WorkRequestPool::give_back(WorkRequest& request) {
  if (!request.has_hollow_payload && request.payload_bytes > small_payload_bytes)
    return ::operator delete(&request);
  spare_.push_back(&request);
}

}  // namespace pollab::sim
