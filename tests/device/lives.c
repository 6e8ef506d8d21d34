// What a rank's process does beside MPI, one case for each name on the command line. Each prints
// what it saw in simulated time.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

static int rank;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void sleeps(void) {
  const double began = MPI_Wtime();
  const double cpu_began = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const time_t date = time(NULL);
  const unsigned long long cycles = __rdtsc();
  sleep(100);
  poll(NULL, 0, 20000);
  printf("slept %.3f %ld %.3f %.3f\n", MPI_Wtime() - began, (long)(time(NULL) - date),
         (double)(__rdtsc() - cycles) / 2.5e9, seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_began);
}

static volatile int flag;

static void* sleep_and_flag(void* unused) {
  sleep(3);
  flag = 1;
  return unused;
}

static void* read_for_ever(void* descriptor) {
  char byte;
  return (void*)read(*(int*)descriptor, &byte, 1);
}

static void threads(void) {
  const double began = MPI_Wtime();
  pthread_t sleepers[2];
  for (int one = 0; one < 2; ++one) pthread_create(&sleepers[one], NULL, sleep_and_flag, NULL);
  while (!flag) {
  }
  const double flagged = MPI_Wtime();
  for (int one = 0; one < 2; ++one) pthread_join(sleepers[one], NULL);

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 4;
  pthread_mutex_lock(&mutex);
  const int timed_out = pthread_cond_timedwait(&condition, &mutex, &deadline) == ETIMEDOUT;

  int ends[2];
  pthread_t reader;
  void* result = NULL;
  if (pipe(ends) != 0) return;
  pthread_create(&reader, NULL, read_for_ever, &ends[0]);
  sleep(1);
  pthread_cancel(reader);
  pthread_join(reader, &result);
  printf("threads %.3f %.3f %d %d\n", flagged - began, MPI_Wtime() - began, timed_out,
         result == PTHREAD_CANCELED);
}

static void note_signal(int signal_number) {
  flag = signal_number;
}

static void alarms(void) {
  const double began = MPI_Wtime();
  signal(SIGALRM, note_signal);
  alarm(2);
  const unsigned left = sleep(10);
  printf("alarm %.3f %d %d\n", MPI_Wtime() - began, left >= 7, flag == SIGALRM);
}

static void children(void) {
  char said[64] = "";
  FILE* child = popen("sleep 0.05; hostname", "r");
  if (fscanf(child, "%63s", said) != 1) return;
  pclose(child);
  if (fork() == 0) _exit(time(NULL) > 0 && __rdtsc() > 0 ? 7 : 1);
  int status = 0;
  wait(&status);
  const unsigned char* address = (unsigned char*)gethostbyname(said)->h_addr;
  printf("child %s %d %d.%d.%d.%d\n", said, WEXITSTATUS(status), address[0], address[1], address[2],
         address[3]);
}

/// Probes that find nothing must take as long as they take one by one.
static void probes(void) {
  const double began = MPI_Wtime();
  for (int found = 0, count = 0; count < 20000; ++count) {
    MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  printf("probes %.9f\n", MPI_Wtime() - began);
}

static void computes(void) {
  const double began = MPI_Wtime();
  for (volatile int count = 0; count < 20000000; ++count) {
  }
  printf("computed %.9f\n", MPI_Wtime() - began);
}

static void* flag_soon(void* unused) {
  usleep(10);
  flag = 1;
  return unused;
}

/// Unoptimised, the count changes no register, but it is no spin. The loop after it is one.
__attribute__((optimize("O0"))) static void counts(void) {
  const double began = MPI_Wtime();
  pthread_t flagger;
  pthread_create(&flagger, NULL, flag_soon, NULL);
  for (int count = 0; count < 500000000; ++count) {
  }
  while (!flag) {
  }
  printf("counted %.9f\n", MPI_Wtime() - began);
}

static void overlaps(void) {
  for (const double began = MPI_Wtime(); MPI_Wtime() < began + 0.1;) {
    for (volatile int count = 0; count < 300000; ++count) {
    }
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
}

/// The other ranks end, so nothing else interrupts the loop.
static void tests(void) {
  if (rank != 0) exit(0);
  for (int found = 0, count = 1; !found; ++count) {
    MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (MPI_Wtime() > 0 && count % 100 == 0) usleep(100);
  }
}

static char megabyte[1 << 20];

static void* write_megabyte(void* descriptor) {
  return (void*)write(*(int*)descriptor, megabyte, sizeof megabyte);
}

static void floods(void) {
  int ends[2];
  pthread_t writer;
  void* written = NULL;
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  pthread_create(&writer, NULL, write_megabyte, &ends[1]);
  const long received = recv(ends[0], megabyte, sizeof megabyte, MSG_WAITALL);
  pthread_join(writer, &written);
  printf("moved %ld %ld\n", (long)written, received);
}

static void ticks(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  long count = 0;
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 300000000}, NULL);
  if (read(timer, &count, sizeof count) < 0) exit(1);
}

static void locks(void) {
  const double began = MPI_Wtime();
  const int file = open("/dev/shm/lock", O_CREAT | O_RDWR, 0600);
  flock(file, LOCK_EX);
  usleep(10000);
  close(file);
  printf("locked %.2f %d\n", MPI_Wtime() - began, sem_open("/one", O_CREAT, 0600, 1) != SEM_FAILED);
}

/// The first rank's message is never received, since the others wait for another tag.
static void hangs(void) {
  int word = 0;
  if (rank == 0) MPI_Send(&word, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
  MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void crashes(void) {
  if (rank != 1) return;
  shm_open("/left-by-a-crash", O_CREAT | O_RDWR, 0600);
  if (system("sleep 1000 & echo child $!") == 0) *(volatile int*)NULL = 1;
}

static void copies(void) {
  enum { bytes = 1 << 20 };
  static char from[bytes], to[bytes];
  const double began = MPI_Wtime();
  MPI_Sendrecv(from, bytes, MPI_BYTE, rank, 0, to, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  printf("copied %.9f\n", MPI_Wtime() - began);
}

static void leaves(void) {
  exit(0);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {
      {"sleeps", sleeps}, {"threads", threads},   {"alarms", alarms}, {"children", children},
      {"probes", probes}, {"computes", computes}, {"hangs", hangs},   {"crashes", crashes},
      {"counts", counts}, {"overlaps", overlaps}, {"tests", tests},   {"floods", floods},
      {"locks", locks},   {"ticks", ticks},       {"copies", copies}, {"leaves", leaves}};
  for (int word = 1; word < count; ++word) {
    for (size_t one = 0; one < sizeof cases / sizeof *cases; ++one) {
      if (strcmp(words[word], cases[one].name) == 0) cases[one].run();
    }
  }
  MPI_Finalize();
}
