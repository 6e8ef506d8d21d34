// What the process that starts a real job tells the MPI library in each rank.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::mpi {

struct RankSettings {
  bool use_verbs = false;
  std::vector<std::string> plugins;
  EngineConfig engine;
  VerbsConfig verbs;
  /// Keeps `engine.strategies` alive in a rank.
  std::shared_ptr<const StrategyCatalog> strategies;

  [[nodiscard]] std::string encode();
  /// Loads the plug-ins, whose keys are among the settings.
  void decode(const std::string& text);
};

}  // namespace pollab::mpi
