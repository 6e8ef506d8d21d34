/* waiting_threads hang|late: the main thread receives, and another receives too or sends late. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static void* receive(void* unused) {
  MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 77, WORLD, MPI_STATUS_IGNORE);
  return unused;
}

static void* send_late(void* unused) {
  usleep(700000);
  MPI_Send(NULL, 0, MPI_INT, 1 - rank, 77, WORLD);
  return unused;
}

int main(int argc, char** argv) {
  pthread_t other;
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(WORLD, &rank);
  pthread_create(&other, NULL, strcmp(argv[1], "hang") == 0 ? receive : send_late, NULL);
  receive(NULL);
  pthread_join(other, NULL);
  return MPI_Finalize();
}
