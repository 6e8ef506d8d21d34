/* Programs to record and replay: recorded NAME. Each makes the same calls under any MPI. */
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { MOST_RANKS = 8, ROOM = MOST_RANKS * MOST_RANKS * LONG_COUNT };

static int out[ROOM], in[ROOM];

static void compute_for_us(long microseconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
         microseconds);
}

static void modes(int count) {
  MPI_Request requests[4];
  MPI_Irecv(in, count, MPI_INT, previous, 1, WORLD, &requests[0]);
  MPI_Ssend(out, count, MPI_INT, next, 1, WORLD);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

  static char attached[2 * LONG_COUNT * sizeof(int)];
  void* detached;
  int bytes;
  MPI_Buffer_attach(attached, sizeof attached);
  MPI_Bsend(out, count, MPI_INT, next, 2, WORLD);
  MPI_Recv(in, count, MPI_INT, previous, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &bytes);

  MPI_Recv_init(in, count, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, &requests[0]);
  MPI_Send_init(out, count, MPI_INT, next, 3, WORLD, &requests[1]);
  for (int round = 0; round < 3; round++) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);

  MPI_Datatype column;
  MPI_Type_vector(count, 2, 3, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Sendrecv(out, 1, column, next, 4, in, 2 * count, MPI_INT, previous, 4, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Type_free(&column);
  MPI_Sendrecv_replace(in, count, MPI_INT, previous, 5, next, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, count, MPI_INT, rank + 1 < size ? next : MPI_PROC_NULL, 6, in, count, MPI_INT,
               rank > 0 ? previous : MPI_PROC_NULL, 6, WORLD, MPI_STATUS_IGNORE);

  MPI_Message message;
  MPI_Isend(out, count, MPI_INT, next, 7, WORLD, &requests[0]);
  MPI_Mprobe(MPI_ANY_SOURCE, 7, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, count, MPI_INT, &message, &requests[1]);
  MPI_Irecv(in + count, count, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &requests[2]);
  MPI_Cancel(&requests[2]);
  for (int done = 0, index; done < 3; done++) MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
}

static void keep_left(void* left, void* right, int* count, MPI_Datatype* type) {
  (void)type;
  memcpy(right, left, (size_t)*count * sizeof(int));
}

static void collectives(MPI_Comm comm, int count) {
  int self, members, counts[MOST_RANKS], own[MOST_RANKS], offsets[MOST_RANKS], bytes[MOST_RANKS];
  MPI_Datatype types[MOST_RANKS];
  MPI_Comm_rank(comm, &self);
  MPI_Comm_size(comm, &members);
  for (int member = 0; member < members; member++) {
    counts[member] = member * count;
    own[member] = self * count;
    offsets[member] = member * members * count;
    bytes[member] = offsets[member] * (int)sizeof(int);
    types[member] = MPI_INT;
  }
  const int root = members - 1, mine = counts[self];
  MPI_Bcast(out, count, MPI_INT, root, comm);
  MPI_Gather(self == root ? MPI_IN_PLACE : out, count, MPI_INT, in, count, MPI_INT, root, comm);
  MPI_Scatter(out, count, MPI_INT, self == root ? MPI_IN_PLACE : in, count, MPI_INT, root, comm);
  MPI_Gatherv(out, mine, MPI_INT, in, counts, offsets, MPI_INT, root, comm);
  MPI_Scatterv(out, counts, offsets, MPI_INT, in, mine, MPI_INT, root, comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, count, MPI_INT, comm);
  MPI_Allgatherv(out, mine, MPI_INT, in, counts, offsets, MPI_INT, comm);
  MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, comm);
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in, own, offsets, MPI_INT, comm);
  MPI_Alltoallw(out, counts, bytes, types, in, own, bytes, types, comm);
  MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, root, comm);
  MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_DOUBLE_INT, MPI_MAXLOC, comm);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, comm);
  MPI_Scan(out, in, count, MPI_INT, MPI_SUM, comm);
  MPI_Exscan(out, in, count, MPI_INT, MPI_SUM, comm);

  MPI_Op ordered;
  MPI_Op_create(keep_left, 0, &ordered);
  MPI_Reduce_scatter_block(out, in, count, MPI_INT, ordered, comm);
  MPI_Op_free(&ordered);
  MPI_Request requests[2];
  MPI_Iallreduce(out, in, count, MPI_INT, MPI_SUM, comm, &requests[0]);
  MPI_Ibarrier(comm, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void communicators(void) {
  MPI_Comm half, bridge, merged, grid, copy;
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  collectives(half, 3);
  const int other_leader = (size - 1) % 2 == rank % 2 ? size - 2 : size - 1;
  MPI_Intercomm_create(half, 0, WORLD, other_leader, 8, &bridge);
  int self;
  MPI_Comm_rank(half, &self);
  if (self == 0)
    MPI_Sendrecv(out, 5, MPI_INT, 0, 9, in, 5, MPI_INT, MPI_ANY_SOURCE, 9, bridge,
                 MPI_STATUS_IGNORE);
  MPI_Barrier(bridge);
  MPI_Intercomm_merge(bridge, rank % 2, &merged);
  MPI_Comm_free(&bridge);
  MPI_Comm_dup(merged, &copy);
  MPI_Bcast(out, 7, MPI_INT, 1, copy);
  const int extent = size - 1, periodic = 0;
  MPI_Cart_create(WORLD, 1, &extent, &periodic, 0, &grid);
  if (grid != MPI_COMM_NULL) MPI_Barrier(grid);
}

static void everything(void) {
  MPI_Pcontrol(1);
  for (int count = 2; count <= LONG_COUNT; count *= LONG_COUNT / 2) {
    modes(count);
    collectives(WORLD, count);
  }
  communicators();
  MPI_Pcontrol(0);
  MPI_Barrier(WORLD);
}

/* Rank 0 spins while rank 1 computes for 20 ms, once in tests and once in probes. */
static void spins(void) {
  if (rank == 1) {
    for (int tag = 0; tag < 2; tag++) {
      compute_for_us(20000);
      MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    }
    return;
  }
  MPI_Request request;
  MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Recv(in, 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
}

/* 5,000 probes that find nothing, and then 10 ms of work with a probe after each. */
static void counted(void) {
  for (int call = 0, found; call < 5010; call++) {
    if (call >= 5000) compute_for_us(1000);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
  }
}

/* In the recorded run the highest rank comes first; in one without gaps, the lowest. Rank 0 takes
   the first long message from anyone and the rest by name, so a replay that let its wildcard take
   another would hang. It then probes for messages of unlike sizes. */
static void race(void) {
  MPI_Status status;
  if (rank > 0) {
    if (rank < size - 1) MPI_Recv(in, 0, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
    if (rank == size - 1) {
      for (int late = 0; late < 20; late++)
        MPI_Sendrecv_replace(in, LONG_COUNT, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, &status);
    } else {
      usleep(200000);
    }
    MPI_Send(out, LONG_COUNT, MPI_INT, 0, 1, WORLD);
    MPI_Recv(in, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
    usleep(20000 * (useconds_t)(size - rank));
    MPI_Send(out, 100 * rank, MPI_INT, 0, 4, WORLD);
    return;
  }
  for (int other = 1; other < size - 1; other++) MPI_Send(out, 0, MPI_INT, other, 3, WORLD);
  MPI_Recv(in, LONG_COUNT, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &status);
  for (int other = 1; other < size; other++) {
    if (other != status.MPI_SOURCE)
      MPI_Recv(in, LONG_COUNT, MPI_INT, other, 1, WORLD, MPI_STATUS_IGNORE);
  }
  for (int other = 1; other < size; other++) MPI_Send(out, 1, MPI_INT, other, 2, WORLD);
  for (int other = 1; other < size; other++) {
    MPI_Probe(MPI_ANY_SOURCE, 4, WORLD, &status);
    MPI_Recv(in, count_of(&status, MPI_INT), MPI_INT, status.MPI_SOURCE, 4, WORLD,
             MPI_STATUS_IGNORE);
  }
}

/* Open MPI 4 lacks these calls. */
static void exchanges(void) {
#ifndef OPEN_MPI
  MPI_Request requests[2];
  for (int round = 0; round < 3; round++) {
    MPI_Isendrecv(out, LONG_COUNT, MPI_INT, next, 1, in, LONG_COUNT, MPI_INT, previous, 1, WORLD,
                  &requests[0]);
    MPI_Isendrecv_replace(in + LONG_COUNT, 4, MPI_INT, previous, 2, next, 2, WORLD, &requests[1]);
    for (int done = 0, index; done < round; done++)
      MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
#endif
}

static void window(void) {
  MPI_Win win;
  void* memory;
  MPI_Barrier(WORLD);
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &memory, &win);
  MPI_Win_free(&win);
}

static void abandons(void) {
  MPI_Barrier(WORLD);
  exit(3);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } programs[] = {
      {"everything", everything}, {"spins", spins},       {"counted", counted},    {"race", race},
      {"window", window},         {"abandons", abandons}, {"exchanges", exchanges}};
  void (*cases[2])(void) = {NULL, NULL};
  for (size_t at = 0; argc == 2 && at < sizeof programs / sizeof *programs; at++) {
    if (strcmp(argv[1], programs[at].name) == 0) cases[0] = programs[at].run;
  }
  return cases[0] != NULL ? run_cases(cases) : 2;
}
