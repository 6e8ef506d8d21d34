// Include this in the one source file of a backend that instantiates the engine.
#pragma once

#include <memory>

#include "pollab/engine/make_endpoint.hpp"
#include "pollab/launch/host.hpp"

namespace pollab::launch {

/// Makes a fabric from a Setup, which is or extends FabricSetup, and an engine on it. The result
/// owns both, and a copy of the settings. It returns once every rank has its fabric.
template <class F, class Setup = FabricSetup, class... Rest>
std::shared_ptr<Endpoint> own_endpoint(Bootstrap& bootstrap, const EngineConfig& config,
                                       const Rest&... rest_of_setup) {
  struct Stack {
    Stack(Bootstrap& job, const EngineConfig& settings, const Rest&... rest)
        : config(settings), fabric(Setup{FabricSetup{job, config}, rest...}) {}

    EngineConfig config;
    F fabric;
    std::unique_ptr<Endpoint> endpoint;
  };

  const auto stack = std::make_shared<Stack>(bootstrap, config, rest_of_setup...);
  bootstrap.barrier();
  stack->endpoint = make_endpoint(stack->fabric, stack->config);
  return {stack, stack->endpoint.get()};
}

}  // namespace pollab::launch
