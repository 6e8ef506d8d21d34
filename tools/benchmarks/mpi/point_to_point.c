// Latency, message rate and bandwidth between two ranks, for comparing MPI libraries. Each line of
// output is a name and the microseconds that one message takes, in the median of many short blocks:
// a block in which a rank lost its core then counts for little.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 21, LONGEST_WINDOW = 64, PAGE_BYTES = 4096 };

struct test {
  const char* name;
  // Returns how many messages it counts as.
  int (*iteration)(const struct test* test, int rank, unsigned char* buffer);
  int bytes;
  int window;
  int iterations_per_block;
};

static int ping_pong(const struct test* test, int rank, unsigned char* buffer) {
  if (rank == 0) MPI_Send(buffer, test->bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(buffer, test->bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(buffer, test->bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  return 2;
}

// A window of messages from one buffer to one buffer and then a reply, as OSU's benchmarks do.
static int stream(const struct test* test, int rank, unsigned char* buffer) {
  MPI_Request requests[LONGEST_WINDOW];
  MPI_Status statuses[LONGEST_WINDOW];
  for (int index = 0; index < test->window; index++) {
    if (rank == 0) {
      MPI_Isend(buffer, test->bytes, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &requests[index]);
    } else {
      MPI_Irecv(buffer, test->bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &requests[index]);
    }
  }
  MPI_Waitall(test->window, requests, statuses);
  if (rank == 0) {
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Send(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
  }
  return test->window;
}

// Both ranks send at once, as neighbours in a halo do. Each receives behind what it sends.
static int exchange(const struct test* test, int rank, unsigned char* buffer) {
  MPI_Sendrecv(buffer, test->bytes, MPI_BYTE, 1 - rank, 3, buffer + test->bytes, test->bytes,
               MPI_BYTE, 1 - rank, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return 2;
}

static unsigned char byte_at(int offset) {
  return (unsigned char)(1 + offset % 251);
}

static int ascending(const void* one, const void* other) {
  const double difference = *(const double*)one - *(const double*)other;
  return (difference > 0) - (difference < 0);
}

static double time_block(const struct test* test, int rank, unsigned char* buffer) {
  const double start = MPI_Wtime();
  int messages = 0;
  for (int done = 0; done < test->iterations_per_block; done++)
    messages += test->iteration(test, rank, buffer);
  return (MPI_Wtime() - start) * 1e6 / messages;
}

static void measure(int rank, const struct test* test) {
  const int is_two_way = test->iteration == exchange;
  unsigned char* buffer =
      aligned_alloc(PAGE_BYTES, (size_t)(2 * test->bytes / PAGE_BYTES + 1) * PAGE_BYTES);
  if (buffer == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  unsigned char* received = is_two_way ? buffer + test->bytes : buffer;
  for (int offset = 0; offset < test->bytes; offset++)
    buffer[offset] = rank == 0 || is_two_way ? byte_at(offset) : 0;
  for (int block = 0; block < BLOCKS / 4; block++) time_block(test, rank, buffer);
  if (rank == 1 || is_two_way) memset(received, 0, (size_t)test->bytes);

  double times_us[BLOCKS];
  for (int block = 0; block < BLOCKS; block++) times_us[block] = time_block(test, rank, buffer);
  qsort(times_us, BLOCKS, sizeof *times_us, ascending);

  for (int offset = 0; offset < test->bytes; offset++) {
    if (received[offset] == byte_at(offset)) continue;
    fprintf(stderr, "%s: wrong data at byte %d\n", test->name, offset);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0) printf("%s %.5f\n", test->name, times_us[BLOCKS / 2]);
  free(buffer);
}

// With an argument, it runs only the test of that name, and a hundred times as long, for a profile.
int main(int argc, char** argv) {
  static const struct test tests[] = {{"latency", ping_pong, 8, 1, 500},
                                      {"rate", stream, 8, 64, 40},
                                      {"bandwidth-64k", stream, 64 << 10, 64, 1},
                                      {"bandwidth-4m", stream, 4 << 20, 4, 1},
                                      {"exchange-64k", exchange, 64 << 10, 1, 32}};
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != 2) {
    fprintf(stderr, "this needs two ranks\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
    struct test test = tests[index];
    if (argc > 1) test.iterations_per_block *= 100;
    if (argc == 1 || strcmp(argv[1], test.name) == 0) measure(rank, &test);
  }
  MPI_Finalize();
  return 0;
}
