#include "pollab/mpi/replay/prepare/trace.hpp"

#include <fmt/format.h>

#include <map>

#include "pollab/engine/errors.hpp"
#include "pollab/files/checksum.hpp"
#include "pollab/mpi/replay/format/recording.hpp"
#include "pollab/mpi/replay/prepare/rank_writer.hpp"
#include "pollab/mpi/replay/prepare/rehearsal.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab::trace {
namespace {

namespace fs = std::filesystem;

constexpr const char* formats =
    "name a folder from pollab record, an OTF2 archive or a time-independent trace of SimGrid's";

std::unique_ptr<Source> open_archive(const fs::path& anchor) {
  if constexpr (POLLAB_HAS_OTF2) return open_otf2(anchor);
  throw InputError{
      "this pollab was built without OTF2; install version 3 of that library (libotf2-trace-dev) "
      "and build again"};
}

std::unique_ptr<Source> open_source(const fs::path& path) {
  if (!fs::exists(path)) throw InputError{fmt::format("there is no such file; {}", formats)};
  if (is_rank_file(path)) return open_recording(path.parent_path());
  if (path.extension() == ".otf2") return open_archive(path);
  if (!fs::is_directory(path)) return open_simgrid(path);
  std::vector<fs::path> archives;
  for (const fs::directory_entry& entry : fs::directory_iterator{path}) {
    if (is_rank_file(entry.path())) return open_recording(path);
    if (entry.path().extension() == ".otf2") archives.push_back(entry.path());
  }
  if (archives.size() == 1) return open_archive(archives.front());
  throw InputError{archives.empty() ? fmt::format("this folder holds no trace; {}", formats)
                                    : "this folder holds several OTF2 archives; name one"};
}

struct KeptTrace {
  std::unique_ptr<TraceFile> file;
  Trace trace;
};

KeptTrace read_trace(const fs::path& path) {
  const std::unique_ptr<Source> source = open_source(path);
  auto file = std::make_unique<TraceFile>(source->ranks);
  for (std::int32_t rank = 0; rank < source->ranks; ++rank) {
    RankWriter writer{*file, rank};
    source->read_rank(rank, [&](Event& event) { writer.add(event); });
  }
  file->conclude();
  rehearse(*file, *source);
  if (!file->calls_left_out.empty()) {
    source->notes.insert(
        fmt::format("these calls are not replayed, and their time counts as computation: {}",
                    fmt::join(file->calls_left_out, ", ")));
  }
  Trace trace{.ranks = source->ranks,
              .events = file->event_count,
              .checksum = checksum_of_files(source->files),
              .notes = {source->notes.begin(), source->notes.end()},
              .prepared_path = file->scratch.path()};
  return {std::move(file), std::move(trace)};
}

}  // namespace

bool is_rank_file(const fs::path& path) {
  return path.filename().string().starts_with(rank_file_prefix) &&
         path.extension() == rank_file_extension;
}

const Trace& prepare_trace(const fs::path& path) {
  static std::map<fs::path, KeptTrace> kept;
  if (const auto found = kept.find(path); found != kept.end()) return found->second.trace;
  try {
    return kept.emplace(path, read_trace(path)).first->second.trace;
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.what())};
  } catch (const fs::filesystem_error& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.code().message())};
  }
}

std::vector<std::string> player_command(const Trace& trace, double compute_scale) {
  return {mpi::library_path().replace_filename("pollab-replay"), trace.prepared_path,
          fmt::to_string(compute_scale)};
}

}  // namespace pollab::trace
