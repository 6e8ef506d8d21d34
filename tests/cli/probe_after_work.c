/* probe_after_work HOW: rank 1 passes the time, and then prints the microseconds that two wildcard
 * probes in a row take. HOW is "work", "clock" for a loop on MPI_Wtime, or "tests" for a little
 * work between tests for a message that comes after a second. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void work(long rounds) {
  for (volatile long round = 0; round < rounds; round = round + 1) {
  }
}

static double probe_us(void) {
  int found;
  const double start = MPI_Wtime();
  MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  return 1e6 * (MPI_Wtime() - start);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    sleep(1);
    MPI_Send(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
  }

  MPI_Request request;
  MPI_Irecv(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  probe_us();
  if (strcmp(argv[1], "work") == 0) work(50000000);
  if (strcmp(argv[1], "clock") == 0) {
    for (const double end = MPI_Wtime() + 1e-3; MPI_Wtime() < end;) {
    }
  }
  for (int done = strcmp(argv[1], "tests") != 0; !done; work(100))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  const double first_us = probe_us();
  printf("%f %f\n", first_us, probe_us());
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Send(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  return MPI_Finalize();
}
