#include "pollab/backends/sim/transport.hpp"

#include "pollab/backends/sim/adapter.hpp"
#include "pollab/backends/sim/shared_memory.hpp"

namespace pollab::sim {

template <class Path>
PostResult SimTransport<Path>::post(Verb verb, Rank peer, const Packet& packet, bool solicited) {
  const std::uint64_t bytes = path().wire_bytes(verb, packet.payload.size());
  if (!outbox_.take_room(peer, path().claim_of(bytes))) return PostResult::queue_full;
  WorkRequest& request = host_.cluster.requests.take(verb, packet.payload);
  request.header = packet.header;
  request.solicited = solicited;
  request.bytes = bytes;
  path().post_packet(request, peer);
  return PostResult::posted;
}

template class SimTransport<SimAdapter>;
template class SimTransport<SimSharedMemory>;

}  // namespace pollab::sim
