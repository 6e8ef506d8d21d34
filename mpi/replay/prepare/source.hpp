// A trace in somebody's format, read one rank after another.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

inline constexpr std::int32_t most_ranks = 1 << 20;

/// It may change the event, and throws InputError if that makes no sense.
using EventSink = std::function<void(Event&)>;

class Source {
 public:
  virtual ~Source() = default;

  /// Gives the rank's events, with their numbers, up to Kind::end. Throws InputError.
  virtual void read_rank(std::int32_t rank, const EventSink& sink) = 0;

  std::int32_t ranks = 0;
  /// In the order in which the checksum takes them.
  std::vector<std::filesystem::path> files;
  /// What the format leaves out of this run.
  std::set<std::string> notes;
  /// Whether it is known that no event is missing. A message that nobody receives is then the
  /// program's own doing.
  bool is_whole = false;
};

// Each takes what the function in trace.cpp has found to be of its format.
[[nodiscard]] std::unique_ptr<Source> open_recording(const std::filesystem::path& folder);
[[nodiscard]] std::unique_ptr<Source> open_otf2(const std::filesystem::path& anchor);
[[nodiscard]] std::unique_ptr<Source> open_simgrid(const std::filesystem::path& file);

/// Where an event stands in the user's files.
struct Place {
  std::int32_t rank = 0;
  std::int64_t number = 0;
  /// Zero unless the file is text.
  std::int64_t line = 0;

  [[nodiscard]] std::string text() const;
  [[noreturn]] void refuse(const std::string& cause) const;
};

/// For a call without which a replay would give a wrong time.
[[nodiscard]] std::string cannot_replay(const std::string& call);

/// The addresses of buffers, for a format that has none.
inline constexpr std::int64_t assumed_send_address = std::int64_t{1} << 32;
inline constexpr std::int64_t assumed_receive_address = std::int64_t{2} << 32;

}  // namespace pollab::trace
