/* behaviours NAME [ARG...]: one way for a program to end, wait or use its process. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static const char* behaviour;
static int counter = 100, *counter_address = &counter;

static int is(const char* name) {
  return strcmp(behaviour, name) == 0;
}

static int descend(volatile int depth) {
  volatile char frame[512] = {0};
  return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void say_goodbye(void) {
  printf("goodbye %d\n", rank);
  fclose(stdout);
}

static void fail_somehow(void) {
  if (is("abort")) MPI_Abort(WORLD, 7);
  if (is("abort-zero")) MPI_Abort(WORLD, 0);
  if (is("crash")) raise(SIGSEGV);
  if (is("overflow")) descend(0);
  if (is("desert")) exit(0);
  if (is("exit-early")) exit(5);
  if (is("bad-rank")) MPI_Send(&rank, 1, MPI_INT, size, 0, WORLD);
  if (is("unsupported")) MPI_Close_port("port");
  if (is("deadlock")) MPI_Recv(&rank, 1, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE);
}

static void use_own_state(int argc, char** argv) {
  CHECK(getopt(argc, argv, "x:") == 'x' && strcmp(optarg, "value") == 0);
  *counter_address += rank;
  srand((unsigned)rank);
  const int first = rand();
  srand((unsigned)rank);
  errno = rank;
  MPI_Barrier(WORLD);
  CHECK(errno == rank && rand() == first);
  CHECK(getopt(argc, argv, "x:") == -1 && optind == 3);
  if (rank == size - 1) printf("counter=%d\n", counter);
}

static void draw_numbers(void) {
  static char table[64];
  unsigned short seed[7] = {(unsigned short)rank, 2, 3, 5, 0, 0, 7};
  seed48(seed);
  char* first_table = initstate((unsigned)rank + 2, table, sizeof table);
  MPI_Barrier(WORLD);
  const long drawn[] = {lrand48(), random()};
  CHECK(setstate(first_table) == table);
  lcong48(seed);
  MPI_Barrier(WORLD);
  printf("%ld %ld %ld %ld\n", drawn[0], drawn[1], lrand48(), random());
}

static void bounce_with_yields(void) {
  for (int hop = 0; hop < 100; hop++) {
    if (hop % 2 == rank) MPI_Send(NULL, 0, MPI_INT, next, 0, WORLD);
    if (hop % 2 == rank) continue;
    MPI_Request receive;
    MPI_Irecv(NULL, 0, MPI_INT, next, 0, WORLD, &receive);
    for (int done = 0; !done; sched_yield()) MPI_Test(&receive, &done, MPI_STATUS_IGNORE);
  }
}

/* Every call here needs large buffers of the library's own. */
static void reuse_scratch(void) {
  enum { COUNT = 16384 };
  static double values[2 * COUNT], sums[COUNT];
  MPI_Datatype strided;
  MPI_Type_vector(COUNT, 1, 2, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  for (int round = 0; round < 6; round++) {
    if (round == 3) MPI_Pcontrol(1);
    MPI_Allreduce(values, sums, COUNT, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Sendrecv_replace(values, 1, strided, rank ^ 1, 0, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Type_free(&strided);
}

static int refuse_copy(MPI_Comm comm, int key, void* state, void* value, void* copy, int* keep) {
  return MPI_ERR_OTHER;
}

static void fail_to_duplicate(void) {
  int key;
  MPI_Comm made = WORLD;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, NULL);
  CHECK(MPI_Comm_dup(WORLD, &made) != MPI_SUCCESS && made == MPI_COMM_NULL);
}

static void read_clocks(void) {
  struct timespec before, after;
  struct timeval day_before, day_after;
  const double start = MPI_Wtime();
  const time_t second = time(NULL);
  const clock_t cpu = clock();
  clock_gettime(CLOCK_MONOTONIC, &before);
  gettimeofday(&day_before, NULL);
  struct tms used;
  const clock_t tick = times(&used);
  sleep(3000);
  select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 299, .tv_usec = 500000});
  poll(NULL, 0, 200500);
  thrd_sleep(&(struct timespec){.tv_sec = 100}, NULL);
  usleep(500000);
  nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
  clock_gettime(CLOCK_MONOTONIC, &after);
  gettimeofday(&day_after, NULL);
  printf("%.1f %ld %ld %ld %ld\n", MPI_Wtime() - start, time(NULL) - second,
         after.tv_sec - before.tv_sec, day_after.tv_sec - day_before.tv_sec,
         (clock() - cpu) / CLOCKS_PER_SEC);
  CHECK((times(&used) - tick) / sysconf(_SC_CLK_TCK) == 3601 && used.tms_utime == 0);
  for (const double end = MPI_Wtime() + 1e-5; MPI_Wtime() < end;) {
  }
}

static void compute(void) {
  const double start = MPI_Wtime();
  for (volatile int step = 0; step < 5000000; step++) {
  }
  printf("%.9f\n", MPI_Wtime() - start);
}

/* The marked region holds two messages from each rank, and 2 ms of the last rank's time. */
static void mark_region(void) {
  for (int part = 0; part < 2; part++) {
    usleep(50000);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    MPI_Sendrecv_replace(&counter, 1, MPI_INT, next, 0, MPI_ANY_SOURCE, 0, WORLD,
                         MPI_STATUS_IGNORE);
    if (rank == size - 1) usleep(1000);
    MPI_Pcontrol(0);
  }
}

/* Each rank but the last waits outside MPI for a file that the next one makes. */
static void wait_for_file(const char* how) {
  char own[32], awaited[32];
  sprintf(own, "%s-%d", how, rank);
  sprintf(awaited, "%s-%d", how, next);
  while (next != 0 && access(awaited, F_OK) != 0) {
    if (strcmp(how, "sleep") == 0) usleep(1000);
    if (strcmp(how, "poll") == 0) poll(NULL, 0, 1);
    if (strcmp(how, "yield") == 0) sched_yield();
    if (strcmp(how, "clock") == 0) MPI_Wtime();
  }
  usleep(3000);
  fclose(fopen(own, "w"));
}

static void split_irregularly(void) {
  MPI_Comm mixed;
  int own;
  MPI_Comm_split(WORLD, 0, rank ^ 1, &mixed);
  MPI_Comm_rank(mixed, &own);
  CHECK(own == (rank ^ 1));
  MPI_Barrier(mixed);
}

/* Returns in the child too, which then leaves main. */
static int fork_child(void) {
  const pid_t child = is("fork-borrowing") ? vfork() : fork();
  if (child == 0 && is("fork-borrowing")) _exit(127);
  if (child == 0) {
    usleep(1000);
    if (is("fork-exit")) exit(4);
    if (is("fork-call")) MPI_Barrier(WORLD);
    return 1;
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  printf("child %d\n", WEXITSTATUS(status));
  return 0;
}

int main(int argc, char** argv) {
  behaviour = argv[1];
  if (is("no-init")) return 0;
  if (is("too-soon")) MPI_Barrier(WORLD);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  if (rank == 1) puts("started"), fflush(stdout), fail_somehow();
  if (is("own-state")) use_own_state(argc - 1, argv + 1);
  if (is("draws")) draw_numbers();
  if (is("yields")) bounce_with_yields();
  if (is("scratch")) reuse_scratch();
  if (is("bad-copy")) fail_to_duplicate();
  if (is("only-stop")) MPI_Pcontrol(0);
  if (is("clocks")) read_clocks();
  if (is("compute")) compute();
  if (is("region")) mark_region();
  if (is("wait-for-file")) wait_for_file(argv[2]);
  if (is("split")) split_irregularly();
  for (int word = 2; is("echo") && rank == 0 && word < argc; word++) printf("[%s]\n", argv[word]);
  if (strncmp(behaviour, "fork", 4) == 0 && rank == 1 && fork_child()) return 6;
  if (is("no-finalize")) return 0;
  MPI_Barrier(WORLD);
  MPI_Finalize();
  if (is("exit")) {
    atexit(say_goodbye);
    usleep(1000 * (unsigned)rank);
    exit(0);
  }
  return is("status") && rank == 1 ? 3 : 0;
}
