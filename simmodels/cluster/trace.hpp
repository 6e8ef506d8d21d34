// A timeline in the JSON trace format that Perfetto reads.
#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "pollab/simmodels/cluster/activity.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

class Trace {
 public:
  /// One thread's line of the timeline.
  struct Track {
    Rank rank = 0;
    bool is_progress_thread = false;

    friend auto operator<=>(const Track&, const Track&) = default;
  };
  enum class ArrowEnd : std::uint8_t { start, finish };

  /// Throws InputError if the file cannot be made, or a chosen rank is not in the job.
  Trace(const PlatformConfig::Trace& config, Rank ranks);

  [[nodiscard]] bool shows(Rank rank) const { return shown_[static_cast<std::size_t>(rank)]; }

  /// Spans of one activity that touch are joined.
  [[gnu::noinline]] void add_span(Track track, Activity activity, Picoseconds begin,
                                  Picoseconds end);
  /// Each end is tied to the track's next span, which must hold its time.
  void add_arrow(Track track, ArrowEnd end, const char* name, std::uint64_t id, Picoseconds time);
  /// Throws RunError if the file could not be written.
  void close();

 private:
  struct Span {
    Activity activity;
    Picoseconds begin;
    Picoseconds end;
    bool may_grow = true;
  };

  void write_span(Track track, const Span& span);
  void write(const std::string& event, Picoseconds time);

  std::string path_;
  std::ofstream file_;
  std::vector<bool> shown_;
  std::uint64_t bytes_left_;
  bool full_ = false;
  std::map<Track, Span> open_spans_;
};

}  // namespace pollab::sim
