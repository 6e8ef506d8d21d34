/* Rounds of sleep and a reduction, in named phases. Rank 2 sleeps argv[1] microseconds longer. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { phase = 7700, rounds = 4 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = -2; round < rounds; ++round) {
    if (round == 0) MPI_Pcontrol(1);
    MPI_Pcontrol(phase, "solve");
    usleep(100 + (rank == 2 ? atoi(argv[1]) : 0));
    MPI_Pcontrol(phase, argc > 2 ? argv[2] : "reduce");
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Pcontrol(0);
  MPI_Pcontrol(phase, (const char*)NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
