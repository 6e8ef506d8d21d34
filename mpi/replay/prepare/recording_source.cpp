// The folder that `pollab record` has written.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <limits>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"
#include "pollab/mpi/replay/format/codec.hpp"
#include "pollab/mpi/replay/format/recording.hpp"
#include "pollab/mpi/replay/prepare/source.hpp"

namespace pollab::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_bytes = 8;

class RecordedFile {
 public:
  RecordedFile(fs::path path, std::int32_t of_rank)
      : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (file_ >= 0) return;
    Place{of_rank, 1}.refuse(fmt::format(
        "cannot read {}: {}; every rank has to load the recorder, and to see the same folder",
        path_.filename().string(), std::strerror(errno)));
  }
  RecordedFile(const RecordedFile&) = delete;
  ~RecordedFile() { close(file_); }

  struct Title {
    int version = 0;
    int rank = 0;
    int ranks = 0;
    unsigned long long run = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] Title title(const Place& place) const {
    char line[100] = {};
    const bool is_read = pread(file_, line, sizeof line - 1, 0) > 0;
    Title title{.bytes = std::string_view{line}.find('\n') + 1};
    const int fields =
        std::sscanf(line, recording_title, &title.version, &title.rank, &title.ranks, &title.run);
    if (title.version > recording_version) {
      throw InputError{fmt::format(
          "it is of version {} of the format, and this pollab reads up to {}; replay it "
          "with the pollab that recorded it",
          title.version, recording_version)};
    }
    if (!is_read || fields != 4 || title.bytes == 0 || title.ranks < 1 || title.ranks > most_ranks)
      place.refuse(path_.filename().string() + " is truncated, or is not from pollab record");
    return title;
  }

  [[nodiscard]] EventReader events(std::uint64_t begin) const {
    return {file_, begin, std::numeric_limits<std::int64_t>::max()};
  }

  /// Whether the events, which end there, are followed by their hash and nothing else.
  [[nodiscard]] bool is_intact(std::uint64_t events_end) const {
    XXH3_state_t state{};
    XXH3_64bits_reset(&state);
    std::uint64_t left = events_end;
    std::string rest;
    stream_input(path_, "trace", [&](std::string_view piece) {
      const std::size_t hashed = std::min<std::uint64_t>(left, piece.size());
      XXH3_64bits_update(&state, piece.data(), hashed);
      left -= hashed;
      if (rest.size() <= hash_bytes) rest += piece.substr(hashed);
    });
    std::string expected;
    for (std::size_t at = 0; at < hash_bytes; ++at)
      expected += static_cast<char>(XXH3_64bits_digest(&state) >> 8 * at);
    return rest == expected;
  }

 private:
  fs::path path_;
  int file_;
};

class RecordingSource final : public Source {
 public:
  explicit RecordingSource(const fs::path& folder) {
    const RecordedFile::Title first = RecordedFile{folder / rank_file_name(0), 0}.title({0, 1});
    ranks = first.ranks;
    run_ = first.run;
    is_whole = true;
    for (std::int32_t rank = 0; rank < ranks; ++rank)
      files.push_back(folder / rank_file_name(rank));
  }

  void read_rank(std::int32_t rank, const EventSink& sink) override {
    const fs::path& path = files[static_cast<std::size_t>(rank)];
    const std::string name = path.filename();
    const RecordedFile file{path, rank};
    Place place{rank, 1};
    const RecordedFile::Title title = file.title(place);
    if (title.run != run_ || title.ranks != ranks)
      place.refuse(fmt::format("{} is of another run than {}", name, rank_file_name(0)));
    if (title.rank != rank) place.refuse(fmt::format("{} holds rank {}", name, title.rank));

    EventReader reader = file.events(title.bytes);
    for (Event event;; ++place.number) {
      try {
        reader.read(event);
      } catch (const BadEvent& error) {
        place.refuse(fmt::format("{}: {}", name, error.what()));
      }
      const bool is_last = event.kind == Kind::end;
      if (is_last && !file.is_intact(reader.position())) {
        place.refuse(
            name + " is truncated here or damaged before: its checksum is not that of its events");
      }
      event.number = place.number;
      event.line = 0;
      sink(event);
      if (is_last) return;
    }
  }

 private:
  unsigned long long run_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_recording(const fs::path& folder) {
  return std::make_unique<RecordingSource>(folder);
}

}  // namespace pollab::trace
