/* Passes a large message round a ring, checks it, and says what the launch gave each rank. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#include "check.h"

enum { WORDS = 1 << 17 };
static int sent[WORDS];
static int heard[WORDS];

/* Of the thread that has the fewest. */
static int count_cpus(void) {
  int fewest = CPU_SETSIZE;
#ifdef _OPENMP
#pragma omp parallel reduction(min : fewest)
#endif
  {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    fewest = CPU_COUNT(&cpus);
  }
  return fewest;
}

int main(int argc, char** argv) {
  int own = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int left = (own + ranks - 1) % ranks;
  for (int word = 0; word < WORDS; ++word) sent[word] = own * WORDS + word;
  MPI_Sendrecv(sent, WORDS, MPI_INT, (own + 1) % ranks, 0, heard, WORDS, MPI_INT, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int word = 0; word < WORDS; ++word) CHECK(heard[word] == left * WORDS + word);

  struct rlimit locked;
  getrlimit(RLIMIT_MEMLOCK, &locked);
  printf("rank=%d ranks=%d cpus=%d on=%d lockable=%llu\n", own, ranks, count_cpus(), sched_getcpu(),
         (unsigned long long)locked.rlim_cur);
  return MPI_Finalize();
}
