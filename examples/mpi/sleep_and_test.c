/* The classic way to stop an MPI library from spinning: take over MPI_Send and MPI_Recv, start the
 * non-blocking call instead, and sleep between tests. Link it into any program:
 *
 *     pollab-mpicc -O2 late_worker.c sleep_and_test.c -o late_worker_sleeping
 *
 * The sleep doubles up to a limit, so a message is noticed late by up to as long as it was awaited.
 */
#include <mpi.h>
#include <time.h>

enum { FIRST_SLEEP_NS = 1000, LONGEST_SLEEP_NS = 1000000 };

static int sleep_until_complete(MPI_Request* request, MPI_Status* status) {
  struct timespec pause = {.tv_nsec = FIRST_SLEEP_NS};
  for (;;) {
    int complete = 0;
    const int error = PMPI_Test(request, &complete, status);
    if (error != MPI_SUCCESS || complete) return error;
    nanosleep(&pause, NULL);
    pause.tv_nsec = 2 * pause.tv_nsec < LONGEST_SLEEP_NS ? 2 * pause.tv_nsec : LONGEST_SLEEP_NS;
  }
}

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  MPI_Request request;
  const int error = PMPI_Isend(data, count, type, to, tag, comm, &request);
  return error != MPI_SUCCESS ? error : sleep_until_complete(&request, MPI_STATUS_IGNORE);
}

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status* status) {
  MPI_Request request;
  const int error = PMPI_Irecv(buffer, count, type, from, tag, comm, &request);
  return error != MPI_SUCCESS ? error : sleep_until_complete(&request, status);
}
