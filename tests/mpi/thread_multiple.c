/* thread_multiple [FILE]: threads that call MPI at once. With a new file, one rank has none. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 3, ROUNDS = 12 };

typedef void* Work(void* number);

static int level;
static MPI_Comm own[THREADS];

static void on_each_thread(Work* work) {
  pthread_t threads[THREADS];
  int numbers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    numbers[i] = i;
    if (level != MPI_THREAD_MULTIPLE) work(&numbers[i]);
    if (level == MPI_THREAD_MULTIPLE) pthread_create(&threads[i], NULL, work, &numbers[i]);
  }
  for (int i = 0; level == MPI_THREAD_MULTIPLE && i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* A token goes round all threads of all ranks, so each waits for a send of another. */
static void* pass_token(void* argument) {
  const int number = *(int*)argument, is_last = number == THREADS - 1;
  const int from = number == 0 ? previous : rank, to = is_last ? next : rank;
  int* token = counting_from(0, LONG_COUNT);
  if (rank == 0 && number == 0) MPI_Send(token, 1, MPI_INT, 0, 1, WORLD);
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Request request;
    int index;
    if (round % 3 == 0) MPI_Probe(from, number, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(token, LONG_COUNT, MPI_INT, from, number, WORLD, &request);
    for (int done = round % 3 != 1; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    const int place = rank * THREADS + number;
    CHECK(++token[0] == round * size * THREADS + (place == 0 ? size * THREADS : place));
    if (place == 0 && round == ROUNDS - 1) break;
    MPI_Ssend(token, round % 2 ? LONG_COUNT : 1, MPI_INT, to, (number + 1) % THREADS, WORLD);
  }
  free(token);
  return NULL;
}

static void a_blocked_thread_does_not_block_the_others(void) {
  on_each_thread(pass_token);
}

static int claims[THREADS * ROUNDS];

static void* claim_messages(void* argument) {
  for (int round = 0; round < ROUNDS; round++) {
    const int tag = *(int*)argument * ROUNDS + round;
    int *out = counting_from(tag, 300 * tag + 1), count;
    MPI_Request send;
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(out, 300 * tag + 1, MPI_INT, next, tag, WORLD, &send);
    MPI_Mprobe(round % 2 ? previous : MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    int* in = counting_from(-1, count = count_of(&status, MPI_INT));
    MPI_Mrecv(in, count, MPI_INT, &message, MPI_STATUS_IGNORE);
    CHECK(count == 300 * status.MPI_TAG + 1 && counts_from(in, status.MPI_TAG, count));
    claims[status.MPI_TAG]++;
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    free(in), free(out);
  }
  return NULL;
}

static void a_matched_probe_gives_each_message_to_one_thread(void) {
  on_each_thread(claim_messages);
  for (int tag = 0; tag < THREADS * ROUNDS; tag++) CHECK(claims[tag] == 1);
}

static void add_after_asking(void* in, void* in_out, int* count, MPI_Datatype* type) {
  int bytes;
  MPI_Type_size(*type, &bytes);
  for (int i = 0; bytes == sizeof(int) && i < *count; i++) ((int*)in_out)[i] += ((int*)in)[i];
}

static MPI_Comm made[THREADS][ROUNDS];
static MPI_Op add;

static void* make_communicators(void* argument) {
  const int number = *(int*)argument;
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Comm* comm = &made[number][round];
    if (round % 2 == 0) MPI_Comm_dup(own[number], comm);
    if (round % 2 == 1) MPI_Comm_split(own[number], 0, rank, comm);
    int sum = number + round;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, add, *comm);
    CHECK(sum == size * (number + round));
  }
  return NULL;
}

static void communicators_that_are_made_at_once_are_distinct(void) {
  MPI_Op_create(add_after_asking, 1, &add);
  for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &own[i]);
  on_each_thread(make_communicators);
  /* Received in the opposite order, so two that shared a context would swap their messages. */
  for (int i = 0; i < THREADS * ROUNDS; i++)
    MPI_Send(&i, 1, MPI_INT, next, 0, made[i / ROUNDS][i % ROUNDS]);
  for (int i = THREADS * ROUNDS - 1, got; i >= 0; i--) {
    MPI_Recv(&got, 1, MPI_INT, previous, 0, made[i / ROUNDS][i % ROUNDS], MPI_STATUS_IGNORE);
    CHECK(got == i);
    MPI_Comm_free(&made[i / ROUNDS][i % ROUNDS]);
  }
}

/* A progress thread may run the function while the program makes and frees datatypes. */
static void* reduce_a_freed_type(void* argument) {
  for (int round = 0, sum; round < ROUNDS; round++) {
    MPI_Datatype type, others[40];
    MPI_Request request;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Iallreduce(&round, &sum, 1, type, add, own[*(int*)argument], &request);
    MPI_Type_free(&type);
    for (int i = 0; i < 40; i++) MPI_Type_contiguous(2, MPI_INT, &others[i]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 40; i++) MPI_Type_free(&others[i]);
    CHECK(sum == size * round);
  }
  return NULL;
}

static void a_reductions_function_can_always_ask_for_the_size_of_its_datatype(void) {
  on_each_thread(reduce_a_freed_type);
}

static MPI_Win window;
static MPI_File file;

static void* add_and_write(void* argument) {
  const int one = 1, number = *(int*)argument;
  for (int round = 0, before, got; round < ROUNDS; round++) {
    MPI_Fetch_and_op(&one, &before, MPI_INT, next, 0, MPI_SUM, window);
    MPI_Put(&round, 1, MPI_INT, next, 1 + number, 1, MPI_INT, window);
    MPI_Win_flush(next, window);
    MPI_Get(&got, 1, MPI_INT, next, 1 + number, 1, MPI_INT, window);
    MPI_Win_flush_local(next, window);
    CHECK(got == round && before >= round && before < THREADS * ROUNDS);
    MPI_File_write_shared(file, &round, 1, MPI_INT, MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void threads_share_a_window_and_a_file(void) {
  int cells[1 + THREADS] = {0};
  MPI_Offset bytes;
  MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
  MPI_File_open(WORLD, "rounds", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_Win_lock_all(0, window);
  on_each_thread(add_and_write);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_File_get_size(file, &bytes);
  MPI_File_close(&file);
  CHECK(cells[0] == THREADS * ROUNDS && bytes == (MPI_Offset)sizeof(int) * size * THREADS * ROUNDS);
}

static int query(void* state, MPI_Status* status) {
  return (void)state, (void)status, MPI_SUCCESS;
}
static int release(void* state) {
  return (void)state, MPI_SUCCESS;
}
static int cancel(void* state, int complete) {
  return (void)state, (void)complete, MPI_SUCCESS;
}

static MPI_Request awaited[3];

static void* end_waits(void* argument) {
  const MPI_Request* copies = argument;
  MPI_Request receive = copies[2];
  usleep(2000);
  MPI_Grequest_complete(copies[1]);
  usleep(2000);
  MPI_Cancel(&receive);
  MPI_Grequest_complete(copies[0]);
  return NULL;
}

static void another_thread_ends_a_wait_without_a_message(void) {
  MPI_Request copies[3];
  MPI_Status statuses[3];
  pthread_t other;
  int index, cancelled;
  MPI_Grequest_start(query, release, cancel, NULL, &awaited[0]);
  MPI_Grequest_start(query, release, cancel, NULL, &awaited[1]);
  MPI_Irecv(&index, 1, MPI_INT, previous, 999, WORLD, &awaited[2]);
  memcpy(copies, awaited, sizeof copies);
  pthread_create(&other, NULL, end_waits, copies);
  MPI_Waitany(2, awaited + 1, &index, MPI_STATUS_IGNORE);
  MPI_Waitall(3, awaited, statuses);
  MPI_Test_cancelled(&statuses[2], &cancelled);
  CHECK(index == 0 && cancelled);
  pthread_join(other, NULL);
}

static pthread_mutex_t interpreter = PTHREAD_MUTEX_INITIALIZER;

static int delete_under_lock(MPI_Comm comm, int key, void* value, void* state) {
  (void)comm, (void)key, (void)value, (void)state;
  pthread_mutex_lock(&interpreter);
  return pthread_mutex_unlock(&interpreter);
}

static void* delete_attribute(void* key) {
  MPI_Comm_delete_attr(MPI_COMM_SELF, *(int*)key);
  return NULL;
}

static void a_callback_may_wait_for_a_thread_that_calls_mpi(void) {
  pthread_t other;
  int key, is_main;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_under_lock, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  pthread_mutex_lock(&interpreter);
  pthread_create(&other, NULL, delete_attribute, &key);
  usleep(3000);
  MPI_Is_thread_main(&is_main);
  pthread_mutex_unlock(&interpreter);
  pthread_join(other, NULL);
  CHECK(is_main);
}

int main(int argc, char** argv) {
  void (*const cases[])(void) = {communicators_that_are_made_at_once_are_distinct,
                                 a_reductions_function_can_always_ask_for_the_size_of_its_datatype,
                                 a_blocked_thread_does_not_block_the_others,
                                 threads_share_a_window_and_a_file,
                                 a_matched_probe_gives_each_message_to_one_thread,
                                 another_thread_ends_a_wait_without_a_message,
                                 a_callback_may_wait_for_a_thread_that_calls_mpi,
                                 NULL};
  void (*const first_case[])(void) = {cases[0], NULL};
  /* A rank does not know its number yet, so the first to make the file goes without threads. */
  FILE* marker = argc > 1 ? fopen(argv[1], "wx") : NULL;
  if (marker != NULL) fclose(marker);
  MPI_Init_thread(NULL, NULL, marker != NULL ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE, &level);
  if (level == MPI_THREAD_FUNNELED) return puts("funneled"), MPI_Finalize();
  CHECK(level == (marker != NULL ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE));
  return run_cases(argc > 1 ? first_case : cases);
}
