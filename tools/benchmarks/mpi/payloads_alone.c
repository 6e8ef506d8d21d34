/* The payload work of patterns.c with no MPI and no simulator:
 *
 *   payloads_alone RANKS halo|allreduce BYTES ITERATIONS
 *
 * Every rank has its own buffers. In each step all ranks fill, as they would at one simulated time,
 * and then each message is copied once and checked straight away. */
#define main patterns_main
#include "../../../examples/mpi/patterns.c"
#undef main

static void deliver(const struct run* from, const struct run* to, int inbox, int iteration) {
  unsigned char* in = to->in + (size_t)inbox * (size_t)to->bytes;
  memcpy(in, from->out, (size_t)to->bytes);
  check(to, in, (uint64_t)from->rank, iteration);
}

static void fill_all(const struct run* ranks, int iteration) {
  for (int rank = 0; rank < ranks->size; rank++) fill(&ranks[rank], (uint64_t)rank, iteration);
}

/* These return the messages of one iteration. */
static long long halo_alone(const struct run* ranks, int iteration) {
  const int size = ranks->size;
  int side = 1;
  while (side * side * side < size) side++;
  const int distance[NEIGHBOURS] = {1, -1, side, -side, side * side, -side * side};
  fill_all(ranks, iteration);
  for (int rank = 0; rank < size; rank++) {
    for (int n = 0; n < NEIGHBOURS; n++)
      deliver(&ranks[(rank + 2 * size + distance[n]) % size], &ranks[rank], n, iteration);
  }
  return (long long)NEIGHBOURS * size;
}

static long long allreduce_alone(const struct run* ranks, int iteration) {
  long long messages = 0;
  for (int width = 1; width < ranks->size; width *= 2, messages += ranks->size) {
    fill_all(ranks, iteration);
    for (int rank = 0; rank < ranks->size; rank++)
      deliver(&ranks[rank ^ width], &ranks[rank], 0, iteration);
  }
  return messages;
}

int main(int argc, char** argv) {
  struct run shape = {0};
  const struct pattern* pattern = NULL;
  if (argc < 2 || !parse_count(argv[1], &shape.size) || shape.size == 0 ||
      parse(argc - 1, argv + 1, &shape, &pattern) != NULL ||
      (pattern->execute != halo && pattern->execute != allreduce)) {
    fprintf(stderr, "usage: payloads_alone RANKS halo|allreduce BYTES ITERATIONS\n");
    return EXIT_USAGE;
  }
  struct run* ranks = allocate((size_t)shape.size * sizeof *ranks, 0);
  for (int rank = 0; rank < shape.size; rank++) {
    ranks[rank] = shape;
    ranks[rank].rank = rank;
    ranks[rank].out = allocate((size_t)shape.bytes, rank);
    ranks[rank].in = allocate((size_t)shape.bytes * (size_t)pattern->inboxes, rank);
  }
  long long messages = 0;
  for (int i = 0; i < shape.iterations; i++)
    messages += pattern->execute == halo ? halo_alone(ranks, i) : allreduce_alone(ranks, i);
  printf("messages=%lld\n", messages);
  return EXIT_SUCCESS;
}
