#include "pollab/backends/shm/run.hpp"

#include "pollab/backends/shm/transport.hpp"
#include "pollab/launch/own_endpoint.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::shm {
namespace {

class SharedMemoryFabric : public launch::Host, public Transport {
 public:
  SharedMemoryFabric(launch::Bootstrap& bootstrap, const EngineConfig& config)
      : Host(bootstrap), Transport(bootstrap, config, *this) {}

  PollResult poll(Schedule& schedule, const PollLimit& limit) {
    return poll_with<Transport>(schedule, limit, *this);
  }
  bool probe_ring(Rank peer) { return count_ring_probe(Transport::probe_ring(peer)); }
  bool poll_completions() { return count_completion_poll(Transport::poll_completions()); }

  // The kernel finds the pages anew for every copy, so a key is only a permission, and never stale.
  MemoryKey register_memory(ConstBytes /*memory*/) { return single_copy() ? ++last_key_ : 0; }
  static void deregister_memory(MemoryKey /*key*/) {}
  static bool may_cache(ConstBytes /*memory*/) { return true; }
  static std::optional<AddressRange> take_unmapped() { return std::nullopt; }

  [[nodiscard]] Footprint footprint() const { return {.pinned_bytes = buffer_bytes()}; }

 private:
  MemoryKey last_key_ = 0;
};

}  // namespace

std::shared_ptr<Endpoint> open_endpoint(launch::Bootstrap& bootstrap, const EngineConfig& config) {
  return launch::own_endpoint<SharedMemoryFabric>(bootstrap, config);
}

JobResult run_job(const JobSpec& spec, const RankMain& rank_main) {
  return launch::run_job(
      spec, launch::Nodes::one,
      [&](launch::Bootstrap& bootstrap) { return open_endpoint(bootstrap, spec.engine); },
      rank_main);
}

}  // namespace pollab::shm
