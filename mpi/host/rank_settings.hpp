// What the process that starts a real job tells the MPI library in each rank.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pollab/engine/config.hpp"

namespace pollab::mpi {

struct RankSettings {
  std::string backend;
  /// From that backend's `encode_settings`.
  std::string backend_settings;
  std::vector<std::string> plugins;
  EngineConfig engine;
  /// Keeps `engine.strategies` alive in a rank.
  std::shared_ptr<const StrategyCatalog> strategies;

  [[nodiscard]] std::string encode();
  /// Loads the plug-ins, whose keys are among the settings.
  void decode(const std::string& text);
};

}  // namespace pollab::mpi
