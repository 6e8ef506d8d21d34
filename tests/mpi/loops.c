/* loops STEP END [AMOUNT...]: every rank but 0 repeats a step that tests for a message from rank 0.
 * The last rank prints how long that took, and how many steps.
 *
 * END is one of:
 *   never                    rank 0 waits in a barrier instead of sending
 *   late SECONDS...          rank 0 sleeps and then sends, once for each amount
 *   turns SECONDS...         rank 0 sleeps and then sends to the next rank, once for each
 *   count STEPS              the loop gives up after so many steps
 *   impatient SECONDS STEPS  both `late` and `count`
 *   unanswered SECONDS STEPS like `impatient`, but rank 0 sends nothing after its sleep
 *   clock SECONDS N          the loop gives up by the clock, which it reads at every Nth step
 *   slices SECONDS N         N loops in a row, each of which gives up by the clock
 */
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { TAG = 42, REQUESTS = 3, WORK_ROUNDS = 20000 };

static MPI_Request requests[REQUESTS];
static long steps;

static int iprobe(void) {
  int found;
  MPI_Iprobe(0, TAG, WORLD, &found, MPI_STATUS_IGNORE);
  return found;
}

static int wildcard(void) {
  int found;
  MPI_Iprobe(MPI_ANY_SOURCE, TAG, WORLD, &found, MPI_STATUS_IGNORE);
  return found;
}

static int test_one(int index) {
  int done;
  MPI_Test(&requests[index], &done, MPI_STATUS_IGNORE);
  return done;
}

static int test(void) {
  return test_one(0);
}

static int testall(void) {
  int done;
  MPI_Testall(1, requests, &done, MPI_STATUSES_IGNORE);
  return done;
}

static int testany(void) {
  int index, done;
  MPI_Testany(REQUESTS, requests, &index, &done, MPI_STATUS_IGNORE);
  return done;
}

static int testsome(void) {
  int indices[REQUESTS], done;
  MPI_Testsome(REQUESTS, requests, &done, indices, MPI_STATUSES_IGNORE);
  return done;
}

static int alternate(void) {
  return wildcard() || test_one((int)(steps % REQUESTS));
}

static int wtime(void) {
  return MPI_Wtime() < 0 || test();
}

static int nap(void) {
  return usleep(1) != 0 || test();
}

static int timed(void) {
  const double before = MPI_Wtime();
  const int found = test();
  return MPI_Wtime() < before || found;
}

static int tire(void) {
  return (MPI_Wtime() > 0.002 && usleep(100) != 0) || test();
}

static int work(void) {
  for (volatile int round = 0; round < WORK_ROUNDS; round++) {
  }
  return test();
}

static int talk_to_self(void) {
  int copy;
  MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, &copy, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
  return test();
}

static const struct Step {
  const char* name;
  int (*finds)(void);
  int probes;
} known_steps[] = {{"iprobe", iprobe, 1},   {"wildcard", wildcard, 1},   {"test", test, 0},
                   {"testall", testall, 0}, {"testany", testany, 0},     {"testsome", testsome, 0},
                   {"wtime", wtime, 0},     {"alternate", alternate, 0}, {"nap", nap, 0},
                   {"work", work, 0},       {"self", talk_to_self, 0},   {"timed", timed, 0},
                   {"tire", tire, 0}};

static void loop(const struct Step* step, long most_steps, double most_seconds, long clock_period) {
  for (int index = 0; index < REQUESTS; index++) {
    requests[index] = MPI_REQUEST_NULL;
    if (!step->probes) MPI_Irecv(NULL, 0, MPI_INT, 0, TAG + index, WORLD, &requests[index]);
  }
  const double start = MPI_Wtime();
  int found = 0;
  for (steps = 0; !found && steps != most_steps; steps++) {
    if (clock_period > 0 && steps % clock_period == 0 && MPI_Wtime() - start >= most_seconds) break;
    found = step->finds();
  }
  if (rank == size - 1) printf("%.12f %ld\n", MPI_Wtime() - start, steps);

  if (found && step->probes) MPI_Recv(NULL, 0, MPI_INT, 0, TAG, WORLD, MPI_STATUS_IGNORE);
  for (int index = 0; index < REQUESTS; index++) {
    if (requests[index] != MPI_REQUEST_NULL) MPI_Cancel(&requests[index]);
  }
  MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
}

static void loop_in_slices(const struct Step* step, double seconds, long slices) {
  const double start = MPI_Wtime();
  for (long slice = 0; slice < slices; slice++) {
    for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end; steps++) step->finds();
  }
  if (rank == size - 1) printf("%.12f %ld\n", MPI_Wtime() - start, steps);
}

static void sleep_for(const char* seconds) {
  const long ns = (long)(atof(seconds) * 1e9);
  nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void send_after(const char* seconds) {
  sleep_for(seconds);
  for (int to = 1; to < size; to++) MPI_Send(NULL, 0, MPI_INT, to, TAG, WORLD);
}

static void send_in_turn(char** seconds) {
  for (int to = 1; to < size; to++) {
    sleep_for(seconds[to - 1]);
    MPI_Send(NULL, 0, MPI_INT, to, TAG, WORLD);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  const struct Step* step = known_steps;
  while (strcmp(step->name, argv[1]) != 0) step++;

  const char* end = argv[2];
  for (int word = 3; strcmp(end, "late") == 0 && word < argc; word++) {
    if (rank == 0) send_after(argv[word]);
    if (rank > 0) loop(step, -1, 0, 0);
  }
  if (rank == 0 && strcmp(end, "turns") == 0) send_in_turn(argv + 3);
  if (rank > 0 && (strcmp(end, "never") == 0 || strcmp(end, "turns") == 0)) loop(step, -1, 0, 0);
  if (rank == 0 && strcmp(end, "impatient") == 0) send_after(argv[3]);
  if (rank > 0 && strcmp(end, "impatient") == 0) loop(step, atol(argv[4]), 0, 0);
  if (rank == 0 && strcmp(end, "unanswered") == 0) sleep_for(argv[3]);
  if (rank > 0 && strcmp(end, "unanswered") == 0) loop(step, atol(argv[4]), 0, 0);
  if (rank > 0 && strcmp(end, "count") == 0) loop(step, atol(argv[3]), 0, 0);
  if (rank > 0 && strcmp(end, "clock") == 0) loop(step, -1, atof(argv[3]), atol(argv[4]));
  if (rank > 0 && strcmp(end, "slices") == 0) loop_in_slices(step, atof(argv[3]), atol(argv[4]));
  MPI_Barrier(WORLD);
  return MPI_Finalize();
}
