/* Rank 0 computes, and then gives rank 1 the time through a window. Rank 1 prints whether it saw
 * that before its own clock had got there. */
#include "check.h"

int main(int argc, char** argv) {
  double *word, sent = 0;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  const int is_shared = strcmp(argv[1], "shared") == 0, by_store = strcmp(argv[2], "store") == 0;
  (is_shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(8, 8, MPI_INFO_NULL, WORLD, &word, &win);
  *word = 0;
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  MPI_Barrier(WORLD);
  if (rank == 0) {
    for (volatile int step = 0; step < 1000000; step++) continue;
    sent = MPI_Wtime();
    if (by_store) {
      MPI_Win_sync(win);
      *word = sent;
    } else {
      MPI_Put(&sent, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);
    }
  } else {
    while (sent == 0) {
      MPI_Get(&sent, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);
      MPI_Win_flush(0, win);
    }
    puts(MPI_Wtime() < sent - 1e-6 ? "early" : "in time");
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
