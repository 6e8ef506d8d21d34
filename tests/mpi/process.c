/* What a process has of its own. Each case changes it, lets the other ranks run, and looks again.
 * Rank 0 is given the line "typed" as its input. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <getopt.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static char own_name[32];
static volatile sig_atomic_t signals;

static void let_others_run(void) {
  MPI_Barrier(WORLD);
  MPI_Barrier(WORLD);
}

/* Counts the ranks whose text is the same. */
static int ranks_with(const char* text) {
  char own[MPI_MAX_PROCESSOR_NAME] = "", *all = malloc(sizeof own * (size_t)size);
  int same = 0;
  strncpy(own, text, sizeof own - 1);
  MPI_Allgather(own, sizeof own, MPI_CHAR, all, sizeof own, MPI_CHAR, WORLD);
  for (int other = 0; other < size; other++) same += strcmp(own, all + sizeof own * other) == 0;
  free(all);
  return same;
}

static void rounding_and_flags(void) {
  volatile double one = 1, tiny = 1e-30, zero = 0;
  volatile long double long_one = 1;
  const int mode = rank % 2 ? FE_UPWARD : FE_DOWNWARD;
  fesetround(mode);
  feclearexcept(FE_ALL_EXCEPT);
  if (rank == 0) zero = one / zero, feraiseexcept(FE_OVERFLOW);
  const int flags = fetestexcept(FE_ALL_EXCEPT);
  let_others_run();
  CHECK(fetestexcept(FE_DIVBYZERO | FE_OVERFLOW) == (flags & ~FE_INEXACT) && fegetround() == mode);
  CHECK((one + tiny > 1) == rank % 2 && (long_one + tiny > 1) == rank % 2);

  double term = rank == 0 ? 1 : tiny, sum;
  fesetround(FE_UPWARD);
  MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  CHECK(sum > 1);
  fesetenv(FE_DFL_ENV);
}

static void traps(void) {
  volatile double zero = 0;
  if (rank == 0) feenableexcept(FE_DIVBYZERO);
  let_others_run();
  if (rank > 0) CHECK(1 / zero > 0);
  let_others_run();
  fesetenv(FE_DFL_ENV);
}

static void host_name(void) {
  char name[256], by_mpi[MPI_MAX_PROCESSOR_NAME];
  int length, ranks_here;
  struct utsname machine;
  MPI_Comm node;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_here);
  MPI_Get_processor_name(by_mpi, &length);
  CHECK(gethostname(name, sizeof name) == 0 && uname(&machine) == 0);
  CHECK(strcmp(name, by_mpi) == 0 && strcmp(name, machine.nodename) == 0);
  CHECK(ranks_with(name) == ranks_here);
  CHECK(gethostname(name, 1) == -1 && errno == ENAMETOOLONG);
}

static void process_id(void) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/status", getpid());
  CHECK(ranks_with(path) == 1);
  FILE* status = fopen(path, "r");
  CHECK(status != NULL && fclose(status) == 0 && kill(getpid(), 0) == 0);
  CHECK(close(openat(AT_FDCWD, path, O_RDONLY)) == 0 && access(path, R_OK) == 0);

  cpu_set_t cpus;
  int own = getpid(), other;
  CHECK(sched_getaffinity(own, sizeof cpus, &cpus) == 0 && getpgid(own) == getpgrp());
  MPI_Sendrecv(&own, 1, MPI_INT, next, 0, &other, 1, MPI_INT, previous, 0, WORLD,
               MPI_STATUS_IGNORE);
  CHECK(kill(other, 0) == 0 && sigqueue(own, 0, (union sigval){0}) == 0);
}

static void environment(void) {
  snprintf(own_name, sizeof own_name, "rank%d", rank);
  if (rank > 0) setenv("OWN", own_name, 1);
  if (rank == 1) unsetenv("PATH");
  let_others_run();
  if (rank == 2) putenv("LATER=1");
  let_others_run();
  CHECK(rank > 0 ? strcmp(getenv("OWN"), own_name) == 0 : getenv("OWN") == NULL);
  CHECK((getenv("PATH") == NULL) == (rank == 1) && (getenv("LATER") != NULL) == (rank == 2));
}

static void folder_and_mask(void) {
  char folder[4096];
  struct stat made;
  const mode_t mask = rank % 2 ? 077 : 027;
  umask(mask);
  if (rank > 0) CHECK(mkdir(own_name, 0777) == 0 && chdir(own_name) == 0);
  let_others_run();
  CHECK((strstr(getcwd(folder, sizeof folder), "/rank") != NULL) == (rank > 0));
  close(open("made", O_CREAT | O_EXCL | O_WRONLY, 0666));
  CHECK(stat("made", &made) == 0 && (made.st_mode & 0777) == (0666 & ~mask));
  let_others_run();
  CHECK(unlink("made") == 0);
  if (rank > 0) CHECK(chdir("..") == 0 && rmdir(own_name) == 0);
}

static void one_ranks_time_zone(void) {
  const time_t noon = 12 * 3600;
  struct tm parts;
  const int hour = localtime_r(&noon, &parts)->tm_hour;
  let_others_run();
  if (rank == 0) setenv("TZ", "ODD-9:30", 1), localtime(&noon);
  let_others_run();
  CHECK(localtime_r(&noon, &parts)->tm_hour == (rank == 0 ? 21 : hour));
}

static void options_between_calls(void) {
  char *words[] = {"name", "--flag", "file", rank % 2 ? "-abc" : "-cba", "-d", NULL}, seen[9] = "";
  int flag = 0, count = 0;
  const struct option options[] = {{"flag", no_argument, &flag, 1}, {0}};
  for (int letter; count < 8 && (letter = getopt_long(5, words, "abcd", options, NULL)) != -1;) {
    seen[count++] = (char)(flag ? 'F' : letter);
    flag = 0;
    let_others_run();
  }
  CHECK(strcmp(seen, rank % 2 ? "Fabcd" : "Fcbad") == 0);
  CHECK(optind == 4 && strcmp(words[optind], "file") == 0);
}

static void locale_and_time_zone(void) {
  const time_t noon = 12 * 3600;
  struct tm parts;
  if (rank == 1) CHECK(setlocale(LC_ALL, "C.UTF-8") != NULL);
  setenv("TZ", rank == 1 ? "ONE-1" : "UTC0", 1);
  tzset();
  let_others_run();
  CHECK((MB_CUR_MAX > 1) == (rank == 1));
  CHECK(localtime_r(&noon, &parts)->tm_hour == (rank == 1 ? 13 : 12));
}

static void results_in_static_memory(void) {
  char text[32];
  const time_t seconds = rank;
  const struct tm* date = gmtime(&seconds);
  snprintf(text, sizeof text, "first %d", rank);
  strtok(text, " ");
  let_others_run();
  CHECK(atoi(strtok(NULL, " ")) == rank && date->tm_sec == rank);
}

static void limits(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 200 + (rlim_t)rank;
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  let_others_run();
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 200 + (rlim_t)rank);

  /* All ranks together take more keys than one process has. */
  pthread_key_t key;
  for (int made = 0; made < 500; made++) CHECK(pthread_key_create(&key, NULL) == 0);
  pthread_setspecific(key, own_name);
  let_others_run();
  CHECK(pthread_getspecific(key) == own_name);
}

static void count_signal(int number) {
  signals += number != 0;
}

static void handlers_and_masks(void) {
  sigset_t held;
  sigemptyset(&held), sigaddset(&held, SIGUSR1);
  signal(SIGUSR1, rank == 0 ? SIG_IGN : count_signal);
  if (rank == 1) sigprocmask(SIG_BLOCK, &held, NULL);
  let_others_run();
  raise(SIGUSR1);
  let_others_run();
  CHECK(signals == (rank > 1));
  sigprocmask(SIG_UNBLOCK, &held, NULL);
  CHECK(signals == (rank > 0) && signal(SIGUSR1, SIG_DFL) == (rank == 0 ? SIG_IGN : count_signal));
}

static void alarms(void) {
  signal(SIGALRM, count_signal);
  alarm(100 * (unsigned)(rank + 1));
  let_others_run();
  CHECK((alarm(0) + 99) / 100 == (unsigned)rank + 1);

  const double start = MPI_Wtime();
  signals = 0;
  ualarm(20000, 0);
  CHECK(sleep(1000) > 900 && signals == 1 && MPI_Wtime() - start >= 0.02);
  ualarm(1000, 0);
  for (int found; signals == 1;) MPI_Iprobe(next, 0, WORLD, &found, MPI_STATUS_IGNORE);
  ualarm(1000, 0);
  while (signals == 2) {
  }
  let_others_run();
  CHECK(signals == 3);
}

static void input(void) {
  char line[32];
  if (rank > 0) CHECK(getchar() == EOF && read(STDIN_FILENO, line, 1) == 0);
  let_others_run();
  if (rank == 0) CHECK(scanf("%31s", line) == 1 && strcmp(line, "typed") == 0);
}

static void redirected_streams(void) {
  const int output = dup(STDOUT_FILENO);
  int first = -1, second = -1, third = -1;
  if (rank == 1) dup2(open(own_name, O_CREAT | O_TRUNC | O_WRONLY, 0600), STDOUT_FILENO);
  if (rank != 1) CHECK(freopen(own_name, "w", stdout) == stdout);
  printf("%d ", rank);
  let_others_run();
  fflush(stdout);
  dprintf(STDOUT_FILENO, "%d\n", rank);
  CHECK(freopen(own_name, "r", stdin) != NULL);
  let_others_run();
  CHECK(scanf("%d %d %d", &first, &second, &third) == 2 && first == rank && second == rank);
  dup2(output, STDOUT_FILENO);
  unlink(own_name);
}

static void symbols(void) {
  int (*get_rank)(MPI_Comm, int*) = dlsym(RTLD_DEFAULT, "MPI_Comm_rank"), found = -1;
  pid_t (*get_id)(void) = dlsym(RTLD_NEXT, "getpid");
  CHECK(get_rank(WORLD, &found) == MPI_SUCCESS && found == rank && get_id() == getpid());
}

int main(void) {
  void (*const cases[])(void) = {rounding_and_flags,
                                 traps,
                                 host_name,
                                 process_id,
                                 environment,
                                 folder_and_mask,
                                 one_ranks_time_zone,
                                 options_between_calls,
                                 locale_and_time_zone,
                                 results_in_static_memory,
                                 limits,
                                 handlers_and_masks,
                                 alarms,
                                 input,
                                 redirected_streams,
                                 symbols,
                                 NULL};
  return run_cases(cases);
}
