#include "pollab/simmodels/cluster/trace.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

constexpr std::array<const char*, activity_count> activity_names{"polling", "matching",  "copying",
                                                                 "posting", "computing", "waking"};
/// Kept back from the limit, for the file's first and last lines.
constexpr std::uint64_t frame_bytes = 320;

// Perfetto counts nanoseconds. If it did the rounding itself, spans that touch could overlap.
Picoseconds whole_nanoseconds(Picoseconds time) {
  return std::chrono::floor<std::chrono::nanoseconds>(time);
}

std::string microseconds_text(Picoseconds time) {
  return fmt::format("{}.{:03}", time.count() / 1'000'000, time.count() / 1000 % 1000);
}

// Perfetto keeps process 0 for the idle task, and wants thread numbers unique across processes.
std::string track_fields(Trace::Track track) {
  constexpr Rank first_progress_thread = 1 << 24;
  return fmt::format(R"("pid":{},"tid":{})", track.rank + 1,
                     track.rank + 1 + (track.is_progress_thread ? first_progress_thread : 0));
}

std::string name_event(Trace::Track track, const char* what, const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}",{},"args":{{"name":"{}"}}}})", what,
                     track_fields(track), name);
}

}  // namespace

Trace::Trace(const PlatformConfig::Trace& config, Rank ranks)
    : path_(config.path),
      shown_(static_cast<std::size_t>(ranks), config.ranks.empty()),
      bytes_left_(config.limit_bytes - frame_bytes) {
  if (config.limit_bytes < frame_bytes) {
    throw InputError(fmt::format("a trace needs a size limit of at least {} bytes", frame_bytes));
  }
  for (const Rank rank : config.ranks) {
    if (rank < 0 || rank >= ranks) {
      throw InputError(fmt::format("cannot trace rank {}; choose from 0 to {}", rank, ranks - 1));
    }
    shown_[static_cast<std::size_t>(rank)] = true;
  }
  file_.open(path_);
  if (!file_) {
    throw InputError(fmt::format("cannot write the trace to {}: {}", path_, std::strerror(errno)));
  }
  file_ << R"({"displayTimeUnit":"ns","otherData":{"pollab_trace_version":1},"traceEvents":[)"
        << "\n"
        << R"({"ph":"i","s":"g","name":"start","ts":0})";
}

void Trace::add_span(Track track, Activity activity, Picoseconds begin, Picoseconds end) {
  begin = whole_nanoseconds(begin);
  end = whole_nanoseconds(end);
  if (full_ || begin == end) return;
  const auto [place, is_first] = open_spans_.try_emplace(track, Span{activity, begin, end});
  Span& open = place->second;
  if (is_first) {
    write(name_event(track, "process_name", fmt::format("rank {}", track.rank)), begin);
    write(name_event(track, "thread_name", track.is_progress_thread ? "progress" : "application"),
          begin);
  } else if (open.may_grow && open.activity == activity && open.end == begin) {
    open.end = end;
  } else {
    write_span(track, open);
    open = {activity, begin, end};
  }
}

void Trace::add_arrow(Track track, ArrowEnd end, const char* name, std::uint64_t id,
                      Picoseconds time) {
  if (full_) return;
  // Perfetto draws an arrow from the span that began first, so one that ended in the whole of a
  // long poll would point backwards.
  if (const auto open = open_spans_.find(track); open != open_spans_.end())
    open->second.may_grow = false;
  write(fmt::format(R"({{"ph":{},"cat":"packet","name":"{}","id":"{:#x}",{},"ts":{}}})",
                    end == ArrowEnd::start ? R"("s")" : R"("f","bp":"e")", name, id,
                    track_fields(track), microseconds_text(time)),
        time);
}

void Trace::close() {
  for (const auto& [track, span] : open_spans_) write_span(track, span);
  file_ << "\n]}\n";
  file_.close();
  if (!file_) {
    throw RunError(fmt::format("cannot write the trace to {}: {}", path_, std::strerror(errno)));
  }
}

void Trace::write_span(Track track, const Span& span) {
  write(fmt::format(R"({{"ph":"X","name":"{}",{},"ts":{},"dur":{}}})",
                    activity_names.at(static_cast<std::size_t>(span.activity)), track_fields(track),
                    microseconds_text(span.begin), microseconds_text(span.end - span.begin)),
        span.begin);
}

void Trace::write(const std::string& event, Picoseconds time) {
  if (full_) return;
  full_ = event.size() + 2 > bytes_left_;
  if (full_) {
    file_ << ",\n"
          << R"({"ph":"i","s":"g","name":"the trace reached its size limit","ts":)"
          << microseconds_text(time) << '}';
    return;
  }
  file_ << ",\n" << event;
  bytes_left_ -= event.size() + 2;
}

}  // namespace pollab::sim
