// A ping-pong, an allreduce and an alltoall, with every payload checked, for any MPI library.
// Rank 0 prints each one's time, to the last digit, so that two runs can be compared byte for byte.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank;
static int size;

static void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "rank %d: wrong data in the %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

/// Between the first rank and the last. The sizes are inline, eager and by rendezvous.
static void ping_pong(void) {
  if (rank != 0 && rank != size - 1) return;
  const int partner = size - 1 - rank;
  for (int count = 1; count <= 1 << 16; count *= 16) {
    int* words = calloc((size_t)count, sizeof *words);
    for (int hop = 0; hop < 40; ++hop) {
      if ((hop % 2 == 0) == (rank == 0)) {
        for (int at = 0; at < count; ++at) words[at] = hop * count + at;
        MPI_Send(words, count, MPI_INT, partner, hop, MPI_COMM_WORLD);
      } else {
        MPI_Recv(words, count, MPI_INT, partner, hop, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int at = 0; at < count; ++at) expect(words[at] == hop * count + at, "ping-pong");
      }
    }
    free(words);
  }
}

static void allreduce(void) {
  enum { count = 64 };
  for (int round = 0; round < 4; ++round) {
    int own[count];
    int sums[count];
    for (int at = 0; at < count; ++at) own[at] = rank * at + round;
    MPI_Allreduce(own, sums, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int at = 0; at < count; ++at)
      expect(sums[at] == size * (size - 1) / 2 * at + size * round, "allreduce");
  }
}

static void alltoall(void) {
  int* sent = calloc((size_t)size, sizeof *sent);
  int* received = calloc((size_t)size, sizeof *received);
  for (int round = 0; round < 2; ++round) {
    for (int peer = 0; peer < size; ++peer) sent[peer] = rank * size + peer + round;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; ++peer)
      expect(received[peer] == peer * size + rank + round, "alltoall");
  }
  free(sent);
  free(received);
}

static void time_step(const char* name, void (*step)(void)) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  step();
  if (rank == 0) printf("%s ok %.6f us\n", name, (MPI_Wtime() - start) * 1e6);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > 1) time_step("ping-pong", ping_pong);
  time_step("allreduce", allreduce);
  time_step("alltoall", alltoall);
  MPI_Finalize();
  return 0;
}
