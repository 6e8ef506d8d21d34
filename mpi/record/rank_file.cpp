#include "pollab/mpi/record/rank_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <utility>

#include "pollab/mpi/replay/format/codec.hpp"
#include "pollab/mpi/replay/format/recording.hpp"

namespace pollab::record {
namespace {

constexpr std::size_t bytes_in_one_write = 1 << 18;

}  // namespace

RankFile::RankFile(const std::string& folder, int rank, int ranks, unsigned long long run)
    : path_(folder + "/" + trace::rank_file_name(rank)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (file_ < 0) give_up();
  XXH3_64bits_reset(&hash_);
  char title[100];
  std::snprintf(title, sizeof title, trace::recording_title, trace::recording_version, rank, ranks,
                run);
  pending_ = std::string{title} + '\n';
  // So that the file of a rank that crashes says whose it is.
  flush();
}

void RankFile::append(const trace::Event& event) {
  trace::append_event(pending_, event);
  if (pending_.size() >= bytes_in_one_write) flush();
}

void RankFile::finish() {
  flush();
  const XXH64_hash_t hash = XXH3_64bits_digest(&hash_);
  for (int shift = 0; shift < 64; shift += 8) pending_ += static_cast<char>(hash >> shift);
  flush();
  if (file_ >= 0 && close(std::exchange(file_, -1)) != 0) give_up();
}

void RankFile::flush() {
  XXH3_64bits_update(&hash_, pending_.data(), pending_.size());
  for (std::string_view rest = pending_; file_ >= 0 && !rest.empty();) {
    const ssize_t written = write(file_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      give_up();
    }
  }
  pending_.clear();
}

void RankFile::give_up() {
  std::fprintf(stderr, "pollab record: cannot write %s, so this rank goes on unrecorded: %s\n",
               path_.c_str(),
               errno == EEXIST ? "it is there already, and a recording holds one job"
                               : std::strerror(errno));
  if (file_ >= 0) close(std::exchange(file_, -1));
}

}  // namespace pollab::record
