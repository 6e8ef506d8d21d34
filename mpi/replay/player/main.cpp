// pollab-replay PREPARED_TRACE COMPUTE_SCALE [hollow]
//
// The MPI program behind the pattern "replay". Simulated ranks all run one copy of it, so what is
// static here belongs to the process, and not to a rank.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "pollab/mpi/replay/format/codec.hpp"
#include "pollab/mpi/replay/player/player.hpp"

namespace pollab::trace {
namespace {

template <class Value>
void read_values(int file, std::uint64_t offset, std::span<Value> values) {
  const ssize_t bytes = pread(file, values.data(), values.size_bytes(), static_cast<off_t>(offset));
  if (bytes != static_cast<ssize_t>(values.size_bytes()))
    throw std::system_error{errno, std::generic_category(), "cannot read the prepared trace"};
}

void replay_rank(const char* path, double compute_scale, bool is_hollow) {
  static const int file = open(path, O_RDONLY | O_CLOEXEC);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PreparedTrace trace;
  PreparedRank own;
  read_values<PreparedTrace>(file, 0, {&trace, 1});
  read_values<PreparedRank>(file, sizeof trace + static_cast<std::size_t>(rank) * sizeof own,
                            {&own, 1});
  std::vector<Stretch> stretches(own.stretches);
  read_values<Stretch>(file, own.events_end, stretches);

  Player player{trace, Memory{trace, std::move(stretches), is_hollow}, compute_scale};
  EventReader reader{file, own.events_begin, own.events_end};
  std::uint64_t played = 0;
  for (Event event; event.kind != Kind::end;) {
    constexpr std::uint64_t events_between_reports = 64;
    constexpr int parts = 10'000;
    if (played++ % events_between_reports == 0) {
      const std::uint64_t done =
          (reader.position() - own.events_begin) * parts / (own.events_end - own.events_begin);
      MPI_Pcontrol(POLLAB_PROGRESS, static_cast<int>(done), parts);
    }
    reader.read(event);
    player.play(event);
  }
}

}  // namespace
}  // namespace pollab::trace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::fputs("pollab starts this itself, for workload.pattern = \"replay\"\n", stderr);
    return 2;
  }
  double compute_scale = 1;
  std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), compute_scale);
  MPI_Init(&argc, &argv);
  try {
    pollab::trace::replay_rank(argv[1], compute_scale, argc == 4);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pollab-replay: %s\n", error.what());
    return 1;
  }
  return MPI_Finalize();
}
