/* Rank 1 makes one kind of access while rank 0 stays out of MPI for 10 ms. Prints how long it
 * took. With "watch", rank 0 then stores to a shared window that rank 1 is watching. */
#include <unistd.h>

#include "check.h"

static const char* kind;

static int is(const char* name) {
  return strcmp(kind, name) == 0;
}

int main(int argc, char** argv) {
  long *words, one = 1, seen[2] = {0, 0};
  MPI_Info info;
  MPI_Datatype gapped;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  kind = argv[1];
  MPI_Comm_rank(WORLD, &rank);
  MPI_Type_vector(2, 1, 2, MPI_LONG, &gapped);
  MPI_Type_commit(&gapped);
  MPI_Info_create(&info);
  MPI_Info_set(info, "acc_single_intrinsic", is("hinted-add") ? "true" : "false");
  const int is_shared = is("shared-add") || is("watch");
  (is_shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(32, 8, info, WORLD, &words, &win);
  memset(words, 0, 32);
  MPI_Win_lock_all(is("lock") ? 0 : MPI_MODE_NOCHECK, win);
  MPI_Barrier(WORLD);
  const double start = MPI_Wtime();
  if (rank == 0) {
    usleep(10000);
    if (is("watch")) words[4] = 1;
  } else {
    while (is("watch") && *(volatile long*)words == 0) MPI_Win_sync(win);
    if (is("put") || is("lock")) MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
    if (is("get")) MPI_Get(seen, 2, MPI_LONG, 0, 0, 2, MPI_LONG, win);
    if (is("gapped-get")) MPI_Get(seen, 2, MPI_LONG, 0, 0, 1, gapped, win);
    if (strstr(kind, "add")) MPI_Fetch_and_op(&one, seen, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
    printf("%.0f ms\n", (MPI_Wtime() - start) * 1e3);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
