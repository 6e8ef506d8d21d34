// Compiles the engine against the verbs fabric.
#include "pollab/backends/verbs/fabric.hpp"
#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/backends/verbs/run.hpp"
#include "pollab/launch/own_endpoint.hpp"

namespace pollab::verbs {

std::shared_ptr<Endpoint> open_endpoint(launch::Bootstrap& bootstrap, const EngineConfig& engine,
                                        const VerbsConfig& config) {
  const std::size_t on_node = bootstrap.placement().neighbours(bootstrap.rank()).size();
  const std::uint64_t needed_bytes =
      locked_bytes_needed(engine, config, bootstrap.size() - on_node);
  check_fits_machine(needed_bytes, on_node);
  try {
    return launch::own_endpoint<VerbsFabric, FabricSetup>(bootstrap, engine, config, needed_bytes);
  } catch (const std::system_error& error) {
    throw_setup_error(error, needed_bytes);
  }
}

}  // namespace pollab::verbs
