/* late_rank MICROSECONDS [NAME]: rounds of work and a reduction, in named phases. Sleep stands in
 * for the work, and rank 2 has so much more of it. NAME is that of the second phase. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { name_phase = 7700, warmup_rounds = 2, rounds = 4 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int work_us = 100 + (rank == 2 && argc > 1 ? atoi(argv[1]) : 0);
  for (int round = -warmup_rounds; round < rounds; ++round) {
    if (round == 0) MPI_Pcontrol(1);
    MPI_Pcontrol(name_phase, "solve");
    usleep(work_us);
    MPI_Pcontrol(name_phase, argc > 2 ? argv[2] : "reduce");
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Pcontrol(0);
  MPI_Pcontrol(name_phase, (const char*)NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
