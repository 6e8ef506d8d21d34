// What needs a process for each rank: a log on standard output, and a team that waits for its
// master.
#include <mpi.h>
#include <stdio.h>

enum { steps = 5, cells = 64 };

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  int total = 0;
  int updates[cells] = {0};
  char name[32];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(name, sizeof name, "log.%d", rank);
  if (freopen(name, "w", stdout) == NULL) return 1;

#pragma omp parallel num_threads(3)
  for (int step = 0; step < steps; ++step) {
#pragma omp master
    MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#pragma omp barrier
#pragma omp for
    for (int cell = 0; cell < cells; ++cell) updates[cell] += total;
  }
  printf("%d %d %d\n", rank, updates[0], updates[cells - 1]);
  MPI_Finalize();
  return 0;
}
