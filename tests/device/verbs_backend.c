// Short jobs for the verbs backend, which check every byte. The program stands between the backend
// and libibverbs, to see what is asked for and to refuse as a kernel would. Link it with -rdynamic.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { large = 100000 };

static int rank, size;
static char* not_for_writing;  // The kernel will not pin this for writing.
static int vectors, vector = -1, relaxed_buffers, strict_buffers, relaxed_own, huge_own;
static char *outgoing, *incoming;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "WRONG on rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

static int may_have_huge_pages(const void* address) {
  FILE* maps = fopen("/proc/self/smaps", "r");
  char line[512];
  int inside = 0, may = 1;
  for (unsigned long begin, end; fgets(line, sizeof line, maps);) {
    if (sscanf(line, "%lx-%lx ", &begin, &end) == 2)
      inside = begin <= (unsigned long)address && (unsigned long)address < end;
    if (inside && strncmp(line, "VmFlags:", 8) == 0) may = strstr(line, " nh") == NULL;
  }
  fclose(maps);
  return may;
}

struct ibv_mr* ibv_reg_mr_iova2(struct ibv_pd* domain, void* start, size_t bytes, uint64_t address,
                                unsigned access) {
  const int relaxed = (access & IBV_ACCESS_RELAXED_ORDERING) != 0;
  if (start == not_for_writing && (access & IBV_ACCESS_LOCAL_WRITE)) return errno = EFAULT, NULL;
  if (start == outgoing || start == incoming) {
    ++*(relaxed ? &relaxed_buffers : &strict_buffers);
  } else {
    relaxed_own += relaxed;
    if (getenv("REPORT") && (access & IBV_ACCESS_REMOTE_WRITE))
      huge_own += may_have_huge_pages(start);
  }
  __typeof__(ibv_reg_mr_iova2)* next = dlsym(RTLD_NEXT, "ibv_reg_mr_iova2");
  return next(domain, start, bytes, address, access);
}

struct ibv_cq* ibv_create_cq(struct ibv_context* context, int entries, void* own,
                             struct ibv_comp_channel* channel, int asked) {
  vectors = context->num_comp_vectors;
  if (channel) vector = asked;
  __typeof__(ibv_create_cq)* next = dlsym(RTLD_NEXT, "ibv_create_cq");
  return next(context, entries, own, channel, asked);
}

static char byte_of(int from, int round, int at) {
  return (char)(from * 31 + round * 7 + at % 251 + 1);
}

static void fill(char* buffer, int bytes, int round) {
  for (int at = 0; at < bytes; ++at) buffer[at] = byte_of(rank, round, at);
}

static void verify(const char* buffer, int bytes, int from, int round) {
  int wrong = 0;
  for (int at = 0; at < bytes; ++at) wrong |= buffer[at] != byte_of(from, round, at);
  require(!wrong, "a message's bytes");
}

static void shift(int distance, int bytes, int round) {
  const int from = (rank + size - distance) % size;
  fill(outgoing, bytes, round);
  MPI_Sendrecv(outgoing, bytes, MPI_CHAR, (rank + distance) % size, 0, incoming, bytes, MPI_CHAR,
               from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  verify(incoming, bytes, from, round);
}

// To every peer: inline or nearly, through a buffer, and by rendezvous.
static void every_size(int rounds) {
  const int sizes[] = {8, 120, 3000, large};
  for (int round = 0; round < rounds; ++round) {
    for (int distance = 1; distance < size; ++distance) {
      for (int index = 0; index < 4; ++index) shift(distance, sizes[index], round * 4 + index);
    }
  }
}

// Everyone sends to rank 0, which is elsewhere at first.
static void incast(int messages) {
  if (rank == 0) usleep(5000);
  for (int round = 0; round < messages; ++round) {
    for (int from = 1; rank == 0 && from < size; ++from) {
      MPI_Recv(incoming, 500, MPI_CHAR, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      verify(incoming, 500, from, round);
    }
    fill(outgoing, 500, round);
    if (rank != 0) MPI_Send(outgoing, 500, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  }
}

static void pauses(int milliseconds) {
  for (int round = 0; round < 4; ++round) {
    shift(1, 8, round);
    usleep(milliseconds * 1000);
  }
}

// Staged and direct puts and gets, and atomics, which go to the adapter if it has them.
static void accesses(void) {
  enum { small = 24, counter_at = large - 8 };
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  char* const exposed = calloc(1, large);
  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "acc_single_intrinsic", "true");
  MPI_Win window;
  MPI_Win_create(exposed, large, 1, hints, MPI_COMM_WORLD, &window);
  MPI_Info_free(&hints);

  const int64_t one = 1, mark = 100 + rank;
  int64_t before_add = -1, before_swap = -1, counter;
  fill(outgoing, counter_at, 50);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  MPI_Put(outgoing, small, MPI_CHAR, next, 0, small, MPI_CHAR, window);
  MPI_Put(outgoing + small, counter_at - small, MPI_CHAR, next, small, counter_at - small, MPI_CHAR,
          window);
  MPI_Fetch_and_op(&one, &before_add, MPI_INT64_T, next, counter_at, MPI_SUM, window);
  MPI_Win_flush(next, window);
  MPI_Compare_and_swap(&mark, &one, &before_swap, MPI_INT64_T, next, counter_at, window);
  MPI_Get(incoming, small, MPI_CHAR, next, 0, small, MPI_CHAR, window);
  MPI_Get(incoming + small, counter_at - small, MPI_CHAR, next, small, counter_at - small, MPI_CHAR,
          window);
  MPI_Win_unlock(next, window);
  MPI_Win_free(&window);

  verify(incoming, counter_at, rank, 50);
  verify(exposed, counter_at, previous, 50);
  memcpy(&counter, exposed + counter_at, sizeof counter);
  require(before_add == 0 && before_swap == 1 && counter == 100 + previous, "an atomic's value");
  free(exposed);
}

// A constant buffer is sent, and then becomes writable and is received into.
static void constant_then_writable(void) {
  not_for_writing = outgoing;
  fill(outgoing, large, 0);
  mprotect(outgoing, large, PROT_READ);
  MPI_Sendrecv(outgoing, large, MPI_CHAR, 1 - rank, 0, incoming, large, MPI_CHAR, 1 - rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  verify(incoming, large, 1 - rank, 0);
  mprotect(outgoing, large, PROT_READ | PROT_WRITE);
  not_for_writing = NULL;
  char* const former = outgoing;
  outgoing = incoming;
  incoming = former;
  shift(1, large, 1);
}

static char* map_buffer(void) {
  return mmap(NULL, large, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char** argv) {
  outgoing = map_buffer();
  incoming = map_buffer();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* job = argv[1];
  const int count = argc > 2 ? atoi(argv[2]) : 1;
  if (strcmp(job, "unpinnable") == 0) {
    not_for_writing = incoming;
    shift(1, large, 0);
  } else if (strcmp(job, "constant") == 0) {
    constant_then_writable();
  } else if (strcmp(job, "incast") == 0) {
    incast(count);
  } else if (strcmp(job, "pauses") == 0) {
    pauses(count);
  } else if (strcmp(job, "everything") == 0) {
    every_size(count);
    accesses();
  } else {
    every_size(count);
  }
  if (getenv("REPORT")) {
    fprintf(stderr,
            "asked: vector=%d vectors=%d relaxed_buffers=%d strict_buffers=%d "
            "relaxed_own=%d huge_own=%d\n",
            vector, vectors, relaxed_buffers, strict_buffers, relaxed_own, huge_own);
  }
  MPI_Finalize();
  fprintf(stderr, "rank %d is right\n", rank);
  return 0;
}
