// What the tool information interface shows: the engine's settings, and its counters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/engine/settings.hpp"
#include "pollab/mpi/library/handle_table.hpp"

namespace pollab::mpi {

struct ControlVariable {
  std::string name;
  std::string description;
  MPI_Datatype type = MPI_CHAR;
  /// As the program reads it.
  std::vector<std::byte> value;
  /// The names of an enumeration's values, from zero.
  std::vector<std::string> choices;
};

/// A handle on a counter. It counts only while it is started.
class Tally {
 public:
  Tally() = default;
  explicit Tally(std::uint64_t Counters::*member) : member_(member) {}

  [[nodiscard]] std::uint64_t read(const Counters& now) const {
    return base_ + (is_started_ ? now.*member_ : 0);
  }
  void write(const Counters& now, std::uint64_t value) { base_ += value - read(now); }
  void set_started(const Counters& now, bool is_started) {
    const std::uint64_t value = read(now);
    is_started_ = is_started;
    write(now, value);
  }

 private:
  std::uint64_t Counters::*member_ = nullptr;
  std::uint64_t base_ = 0;
  bool is_started_ = false;
};

struct Tools {
  /// Calls of MPI_T_init_thread, less those of MPI_T_finalize.
  int users = 0;
  /// Empty until MPI_Init, which is when a rank learns its settings.
  std::vector<ControlVariable> control_variables;
  /// As of the last `look`.
  Counters counters;

  /// Each stands for the index of a variable.
  HandleTable<int, 0x30000000, MPI_T_ERR_INVALID_HANDLE> control_handles;
  /// A session has its tallies by their handles, which no two sessions share.
  HandleTable<std::map<int, Tally>, 0x34000000, MPI_T_ERR_INVALID_SESSION> sessions;
  int last_tally = 0;

  void learn_settings(const EngineConfig& config);
  void look(Endpoint& endpoint) {
    learn_settings(endpoint.config());
    counters = endpoint.counters();
  }
};

}  // namespace pollab::mpi
