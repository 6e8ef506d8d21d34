/* Rank 0 hands tasks to rank 1, which is away for 1 to 5 ms with each. It prints how long an answer
 * took to be noticed, and how much of its waiting rank 0 spent on a core. Both ranks have to read
 * one clock, so run it in the simulator or on one machine. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TASKS = 200, SHORTEST_US = 1000, LONGEST_US = 5000 };

static void hand_out_tasks(void) {
  const double start = MPI_Wtime();
  const clock_t cpu_start = clock();
  double delay = 0;
  for (int task = 0; task < TASKS; task++) {
    const int length_us = SHORTEST_US + rand() % (LONGEST_US - SHORTEST_US);
    double answered_at;
    MPI_Send(&length_us, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&answered_at, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    delay += MPI_Wtime() - answered_at;
  }
  const double busy = (double)(clock() - cpu_start) / CLOCKS_PER_SEC;
  printf("delay_us=%.2f busy_percent=%.2f\n", delay / TASKS * 1e6,
         100 * busy / (MPI_Wtime() - start));
}

static void work(void) {
  for (int task = 0; task < TASKS; task++) {
    int length_us;
    MPI_Recv(&length_us, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep((useconds_t)length_us);
    const double now = MPI_Wtime();
    MPI_Send(&now, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) hand_out_tasks();
  if (rank == 1) work();
  MPI_Finalize();
  return 0;
}
