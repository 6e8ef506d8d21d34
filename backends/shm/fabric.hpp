// The fabric of one machine, whose only transport is shared memory.
#pragma once

#include "pollab/backends/composed_fabric.hpp"
#include "pollab/backends/shm/poller.hpp"
#include "pollab/engine/hollow.hpp"

namespace pollab::shm {

/// Only the simulated device has a meter, and its ranks run the verbs fabric.
class UnmeteredHost : public launch::Host {
 public:
  using Host::Host;

  static void charge(Work work, std::size_t /*units*/) {
    launch::Vitals::note(launch::time_use_of(work));
  }
  static void charge_queue_search(std::size_t /*entries*/) {}
};

/// With no adapter beside it, it has to hand out the keys itself.
class SoleTransport : public Transport {
 public:
  using Transport::Transport;

  // The kernel finds the pages anew for every copy, so a key is only a permission, and never stale.
  MemoryKey register_memory(ConstBytes /*memory*/) { return single_copy() ? ++last_key_ : 0; }
  MemoryKey register_window(Bytes memory) { return register_memory(memory); }
  static void deregister_memory(MemoryKey /*key*/) {}
  static bool may_cache(ConstBytes /*memory*/) { return true; }
  static std::optional<AddressRange> take_unmapped() { return std::nullopt; }

  Footprint footprint() { return memory_held(true); }

 private:
  MemoryKey last_key_ = 0;
};

using SharedMemoryFabric = ComposedFabric<UnmeteredHost, Poller, SoleTransport>;
static_assert(Fabric<SharedMemoryFabric> && FabricWithNodes<SharedMemoryFabric>);

}  // namespace pollab::shm

template <>
inline constexpr bool pollab::may_carry_hollow<pollab::shm::SharedMemoryFabric> = false;
