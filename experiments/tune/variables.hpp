// Tuned settings as the environment variables of MVAPICH2 2.3 and of Open MPI 4's openib.
#pragma once

#include <string>
#include <vector>

#include "pollab/engine/config.hpp"
#include "pollab/experiments/tune/goal.hpp"

namespace pollab::tune {

struct LibraryVariables {
  /// As in "MVAPICH2 2.3".
  std::string library;
  std::string file_name;
  /// Names and values.
  std::vector<std::pair<std::string, std::string>> variables;
  /// Sentences on what the library lacks, or does in another way.
  std::vector<std::string> remarks;
};

/// The libraries' defaults are not pollab's, so these give `default_keys` whether or not they are
/// among the `changes`.
[[nodiscard]] LibraryVariables mvapich2_variables(const EngineConfig& engine, Rank ranks,
                                                  const Changes& changes);
[[nodiscard]] LibraryVariables open_mpi_variables(const EngineConfig& engine, Rank ranks,
                                                  const Changes& changes);

/// `environment` is a list of "NAME=value".
[[nodiscard]] LibraryVariables own_library_variables(const std::vector<std::string>& environment);

/// For a shell to source.
[[nodiscard]] std::string format_exports(const LibraryVariables& variables);

}  // namespace pollab::tune
