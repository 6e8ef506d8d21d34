/* Point-to-point traffic patterns that check their payloads:  patterns PATTERN BYTES ITERATIONS
 *
 * No collectives are called, not even a barrier, so `messages` is all the traffic there is and a
 * run with 0 iterations measures start-up alone. The printed time is that of rank 0's loop; a
 * pingpong iteration is a round trip. MPI_Pcontrol marks the loop for pollab's own results.
 *
 * It builds with any MPI. It has no mutable globals, so it suits `pollab exec --shared-globals`. */
#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With -DPAYLOADS=0 it neither fills nor checks, for a simulator that moves no bytes. */
#ifndef PAYLOADS
#define PAYLOADS 1
#endif

enum { DIMENSIONS = 3, NEIGHBOURS = 2 * DIMENSIONS, EXIT_USAGE = 2 };

struct run {
  int rank;
  int size;
  int bytes;
  int iterations;
  unsigned char* out; /* one message */
  unsigned char* in;  /* `inboxes` messages */
};

struct pattern {
  const char* name;
  long long (*execute)(const struct run*); /* returns messages per iteration */
  int inboxes;
  int min_ranks;
  int needs_power_of_two;
};

/* Not MPI_Abort: after that call SMPI 3.32 exits with status 0. */
static void fail(const char* what, int rank) {
  fprintf(stderr, "patterns: rank %d: %s\n", rank, what);
  exit(EXIT_FAILURE);
}

static void* allocate(size_t bytes, int rank) {
  void* memory = calloc(bytes > 0 ? bytes : 1, 1);
  if (memory == NULL) fail("out of memory", rank);
  return memory;
}

/* A payload is consecutive 64-bit words, counted up from a hash of its key and
 * iteration and cut to length. */
static uint64_t first_word(uint64_t key, int iteration) {
  const uint64_t word =
      (key + 1) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)iteration * UINT64_C(0xbf58476d1ce4e5b9);
  return word ^ (word >> 32);
}

static void fill(const struct run* r, uint64_t key, int iteration) {
  if (!PAYLOADS) return;
  uint64_t word = first_word(key, iteration);
  unsigned char* out = r->out;
  size_t left = (size_t)r->bytes;
  for (; left >= sizeof word; left -= sizeof word, out += sizeof word, word++)
    memcpy(out, &word, sizeof word);
  memcpy(out, &word, left);
}

static void check(const struct run* r, const unsigned char* in, uint64_t key, int iteration) {
  if (!PAYLOADS) return;
  uint64_t word = first_word(key, iteration);
  uint64_t difference = 0;
  size_t left = (size_t)r->bytes;
  for (; left >= sizeof word; left -= sizeof word, in += sizeof word, word++) {
    uint64_t received;
    memcpy(&received, in, sizeof received);
    difference |= received ^ word;
  }
  if (difference != 0 || memcmp(in, &word, left) != 0) fail("payload mismatch", r->rank);
}

static void send_own(const struct run* r, int to, int iteration) {
  fill(r, (uint64_t)r->rank, iteration);
  MPI_Send(r->out, r->bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static void receive_from(const struct run* r, int from, int iteration) {
  MPI_Recv(r->in, r->bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check(r, r->in, (uint64_t)from, iteration);
}

static void exchange(const struct run* r, int to, uint64_t out_key, int from, uint64_t in_key,
                     int iteration) {
  fill(r, out_key, iteration);
  MPI_Sendrecv(r->out, r->bytes, MPI_BYTE, to, 0, r->in, r->bytes, MPI_BYTE, from, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check(r, r->in, in_key, iteration);
}

static long long pingpong(const struct run* r) {
  const int last = r->size - 1;
  for (int i = 0; i < r->iterations; i++) {
    if (r->rank == 0) {
      send_own(r, last, i);
      receive_from(r, last, i);
    } else if (r->rank == last) {
      receive_from(r, 0, i);
      send_own(r, 0, i);
    }
  }
  return 2;
}

/* Directions 2d and 2d+1 are down and up in dimension d of a periodic grid. */
static void find_neighbours(const struct run* r, int neighbour[NEIGHBOURS]) {
  int extent[DIMENSIONS] = {0};
  int stride = 1;
  MPI_Dims_create(r->size, DIMENSIONS, extent);
  for (int d = DIMENSIONS - 1; d >= 0; d--) {
    const int here = r->rank / stride % extent[d];
    const int down = (here + extent[d] - 1) % extent[d];
    const int up = (here + 1) % extent[d];
    neighbour[2 * d] = r->rank + (down - here) * stride;
    neighbour[2 * d + 1] = r->rank + (up - here) * stride;
    stride *= extent[d];
  }
}

static long long halo(const struct run* r) {
  const size_t bytes = (size_t)r->bytes;
  int neighbour[NEIGHBOURS];
  MPI_Request requests[2 * NEIGHBOURS];
  MPI_Status statuses[2 * NEIGHBOURS];
  find_neighbours(r, neighbour);
  for (int i = 0; i < r->iterations; i++) {
    fill(r, (uint64_t)r->rank, i);
    /* The tag is the sender's direction, which is opposite to ours. */
    for (int n = 0; n < NEIGHBOURS; n++)
      MPI_Irecv(r->in + (size_t)n * bytes, r->bytes, MPI_BYTE, neighbour[n], n ^ 1, MPI_COMM_WORLD,
                &requests[n]);
    for (int n = 0; n < NEIGHBOURS; n++)
      MPI_Isend(r->out, r->bytes, MPI_BYTE, neighbour[n], n, MPI_COMM_WORLD,
                &requests[NEIGHBOURS + n]);
    MPI_Waitall(2 * NEIGHBOURS, requests, statuses);
    for (int n = 0; n < NEIGHBOURS; n++)
      check(r, r->in + (size_t)n * bytes, (uint64_t)neighbour[n], i);
  }
  return (long long)NEIGHBOURS * r->size;
}

/* The sum of the `width` ranks in the aligned block that holds `rank`. */
static uint64_t block_sum(int rank, int width) {
  const uint64_t first = (uint64_t)(rank - rank % width);
  const uint64_t count = (uint64_t)width;
  return count * first + count * (count - 1) / 2;
}

/* Recursive doubling; each payload is keyed by its sender's partial sum. */
static long long allreduce(const struct run* r) {
  long long rounds = 0;
  for (int width = 1; width < r->size; width *= 2) rounds++;
  for (int i = 0; i < r->iterations; i++) {
    for (int width = 1; width < r->size; width *= 2) {
      const int peer = r->rank ^ width;
      exchange(r, peer, block_sum(r->rank, width), peer, block_sum(peer, width), i);
    }
  }
  return rounds * r->size;
}

static uint64_t pair_key(int from, int to) {
  return (uint64_t)from << 32 | (uint64_t)to;
}

static long long alltoall(const struct run* r) {
  for (int i = 0; i < r->iterations; i++) {
    for (int shift = 1; shift < r->size; shift++) {
      const int to = (r->rank + shift) % r->size;
      const int from = (r->rank + r->size - shift) % r->size;
      exchange(r, to, pair_key(r->rank, to), from, pair_key(from, r->rank), i);
    }
  }
  return (long long)r->size * (r->size - 1);
}

/* Senders may run ahead of one another, but each one's messages keep order. */
static void receive_incast(const struct run* r) {
  const long long total = (long long)r->iterations * (r->size - 1);
  int* received = allocate((size_t)r->size * sizeof *received, r->rank);
  for (long long m = 0; m < total; m++) {
    MPI_Status status;
    MPI_Recv(r->in, r->bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    check(r, r->in, (uint64_t)status.MPI_SOURCE, received[status.MPI_SOURCE]++);
  }
  free(received);
}

static long long incast(const struct run* r) {
  if (r->rank == 0) {
    receive_incast(r);
  } else {
    for (int i = 0; i < r->iterations; i++) send_own(r, 0, i);
  }
  return r->size - 1;
}

static const struct pattern* find_pattern(const char* name) {
  static const struct pattern patterns[] = {
      {.name = "pingpong", .execute = pingpong, .inboxes = 1, .min_ranks = 2},
      {.name = "halo", .execute = halo, .inboxes = NEIGHBOURS},
      {.name = "allreduce", .execute = allreduce, .inboxes = 1, .needs_power_of_two = 1},
      {.name = "alltoall", .execute = alltoall, .inboxes = 1},
      {.name = "incast", .execute = incast, .inboxes = 1},
  };
  for (size_t p = 0; p < sizeof patterns / sizeof *patterns; p++)
    if (strcmp(patterns[p].name, name) == 0) return &patterns[p];
  return NULL;
}

static int parse_count(const char* text, int* count) {
  char* end;
  errno = 0;
  const long value = strtol(text, &end, 10);
  if (errno != 0 || end == text || *end != '\0' || value < 0 || value > INT_MAX) return 0;
  *count = (int)value;
  return 1;
}

/* Returns what is wrong with the command line, or NULL. */
static const char* parse(int argc, char** argv, struct run* r, const struct pattern** pattern) {
  if (argc != 4 || (*pattern = find_pattern(argv[1])) == NULL || !parse_count(argv[2], &r->bytes) ||
      !parse_count(argv[3], &r->iterations))
    return "usage: patterns pingpong|halo|allreduce|alltoall|incast BYTES "
           "ITERATIONS";
  if (r->size < (*pattern)->min_ranks) return "patterns: too few ranks for this pattern";
  if ((*pattern)->needs_power_of_two && (r->size & (r->size - 1)) != 0)
    return "patterns: this pattern needs a power-of-two number of ranks";
  return NULL;
}

static void measure(struct run* r, const struct pattern* pattern) {
  r->out = allocate((size_t)r->bytes, r->rank);
  r->in = allocate((size_t)r->bytes * (size_t)pattern->inboxes, r->rank);
  MPI_Pcontrol(1);
  const double start = MPI_Wtime();
  const long long messages = pattern->execute(r) * r->iterations;
  const double us = (MPI_Wtime() - start) * 1e6;
  MPI_Pcontrol(0);
  if (r->rank == 0)
    printf(
        "pattern=%s ranks=%d bytes=%d iterations=%d messages=%lld "
        "us_per_iteration=%.3f\n",
        pattern->name, r->size, r->bytes, r->iterations, messages,
        r->iterations > 0 ? us / r->iterations : 0.0);
  free(r->in);
  free(r->out);
}

int main(int argc, char** argv) {
  struct run r = {0};
  const struct pattern* pattern = NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &r.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &r.size);
  const char* problem = parse(argc, argv, &r, &pattern);
  if (problem == NULL)
    measure(&r, pattern);
  else if (r.rank == 0)
    fprintf(stderr, "%s\n", problem);
  MPI_Finalize();
  return problem == NULL ? EXIT_SUCCESS : EXIT_USAGE;
}
