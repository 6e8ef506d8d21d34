// An OTF2 archive as plain values: its definitions, and the records of one location after another.
// Only this knows the library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pollab/mpi/replay/prepare/source.hpp"

struct OTF2_Reader_struct;

namespace pollab::trace::otf2 {

struct Record {
  enum class Type : std::uint8_t {
    enter,
    leave,
    send,
    receive,
    /// Its outcome is a `receive` with the same request.
    receive_started,
    send_complete,
    tested,
    cancelled,
    collective,
    /// Its outcome is a `collective` with the same request.
    collective_started,
    /// A call that makes a communicator out of `comm`.
    making,
    /// The tracer wrote its buffer until `until`.
    flush,
    tracing_off,
  };

  Type type = Type::enter;
  std::uint64_t time = 0;
  /// Among the location's records of all kinds, from 1.
  std::int64_t position = 0;
  std::uint32_t region = 0;
  std::uint32_t comm = 0;
  /// Or the root.
  std::uint32_t peer = 0;
  std::uint32_t tag = 0;
  Operation operation = Operation::barrier;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t until = 0;
  std::optional<std::uint64_t> request;
};

struct Group {
  /// Ranks of the job. None in a group like MPI_COMM_SELF's.
  std::vector<std::int64_t> members;
  /// Records name its members by their ranks in the job.
  bool has_global_ranks = false;
};

struct Location {
  std::uint64_t records = 0;
  /// The process.
  std::uint64_t group = 0;
};

struct Definitions {
  std::uint64_t ticks_per_second = 0;
  /// The location of each rank.
  std::vector<std::uint64_t> ranks;
  std::map<std::uint64_t, Location> locations;
  /// The names of those that are MPI's.
  std::map<std::uint32_t, std::string> regions;
  std::map<std::uint32_t, Group> groups;
  /// The group of each of MPI's intracommunicators.
  std::map<std::uint32_t, std::uint32_t> comms;
};

/// Failure is an InputError.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& anchor);

  /// `rank` is for messages. A location can be read once.
  void read(std::uint64_t location, std::int32_t rank,
            const std::function<void(const Record&)>& take);

  Definitions definitions;

 private:
  void read_definitions();

  std::unique_ptr<OTF2_Reader_struct, void (*)(OTF2_Reader_struct*)> reader_;
};

}  // namespace pollab::trace::otf2
