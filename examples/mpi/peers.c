// Latency against the number of peers. Every other rank first talks to rank 0 and to the last rank,
// for long enough to earn a ring with each. Those two then play ping-pong, while the rest stand by.
//
// The marked regions hold 1,000 messages, so time_us reads as nanoseconds for one of them.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { earning_trips = 40, warm_up_trips = 100, timed_trips = 500 };
enum { ping_tag, done_tag };

static void ping(int peer, uint64_t word) {
  uint64_t answer = 0;
  MPI_Send(&word, 1, MPI_UINT64_T, peer, ping_tag, MPI_COMM_WORLD);
  MPI_Recv(&answer, 1, MPI_UINT64_T, peer, ping_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (answer == ~word) return;
  fprintf(stderr, "wrong answer from rank %d\n", peer);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void ping_often(int peer, int trips) {
  for (int trip = 0; trip < trips; ++trip) ping(peer, (uint64_t)trip);
}

static void answer(int peer, int trips) {
  for (int trip = 0; trip < trips; ++trip) {
    uint64_t word = 0;
    MPI_Recv(&word, 1, MPI_UINT64_T, peer, ping_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    word = ~word;
    MPI_Send(&word, 1, MPI_UINT64_T, peer, ping_tag, MPI_COMM_WORLD);
  }
}

/// Without it, each ping would meet the partner's scan of its rings at the same place.
static void pause_before(int trip) {
  const double end = MPI_Wtime() + 4e-6 * (trip * 309 % timed_trips) / timed_trips;
  while (MPI_Wtime() < end) continue;
}

static void time_pings(int partner) {
  for (int trip = 0; trip < timed_trips; ++trip) {
    pause_before(trip);
    MPI_Pcontrol(1);
    ping(partner, (uint64_t)trip);
    MPI_Pcontrol(0);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int last = size - 1;
  if (size < 2) {
    fprintf(stderr, "this needs 2 ranks or more\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  if (rank == 0 || rank == last) {
    for (int peer = 1; peer < last; ++peer) ping_often(peer, earning_trips);
  } else {
    answer(0, earning_trips);
    answer(last, earning_trips);
  }
  if (rank == 0) {
    ping_often(last, warm_up_trips);
    time_pings(last);
    for (int peer = 1; peer < last; ++peer)
      MPI_Send(NULL, 0, MPI_BYTE, peer, done_tag, MPI_COMM_WORLD);
  } else if (rank == last) {
    answer(0, warm_up_trips + timed_trips);
  } else {
    MPI_Recv(NULL, 0, MPI_BYTE, 0, done_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
  return 0;
}
