#include "pollab/mpi/host/replay_support.hpp"

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/derive.hpp"

namespace pollab::mpi {

extern "C" {

void pollab_mpi_spend(std::int64_t picoseconds, bool asleep, bool is_part_of_wait) {
  call([&](Process& process) {
    if (!is_part_of_wait) process.host.note_work();
    if (picoseconds == 0) return;
    const Picoseconds duration{picoseconds};
    asleep ? process.endpoint->sleep(duration) : process.endpoint->compute(duration);
  });
}

int pollab_mpi_assume_comm(const int* members, int size, int number) {
  // Far above the contexts that ranks agree on.
  constexpr Context first_context = Context{1} << 31;
  MPI_Comm made = MPI_COMM_NULL;
  call([&](Process& process) {
    const Context context =
        first_context | static_cast<Context>(number) * Communicator::contexts_used;
    made =
        add_communicator(process, *process.world, context, Members::of({members, members + size}));
  });
  return made;
}

}  // extern "C"
}  // namespace pollab::mpi
