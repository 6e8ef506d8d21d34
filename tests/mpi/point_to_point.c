#include <stdint.h>

#include "check.h"

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

static void every_mode_delivers_short_and_long_messages(void) {
  Send* const sends[] = {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend};
  int room = LONG_COUNT * sizeof(int) + MPI_BSEND_OVERHEAD;
  void *attached = malloc(room), *detached;
  for (int trial = 0; trial < 8; trial++) {
    const int count = trial < 4 ? 3 : LONG_COUNT;
    int *out = counting_from(rank, count), *in = counting_from(-9, count + 1);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Buffer_attach(attached, room);
    MPI_Irecv(in, count + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Barrier(WORLD);
    sends[trial % 4](out, count, MPI_INT, next, trial, WORLD, &requests[1]);
    statuses[0].MPI_ERROR = 77;
    MPI_Wait(&requests[0], &statuses[0]);
    MPI_Wait(&requests[1], &statuses[1]);
    CHECK(counts_from(in, previous, count) && count_of(&statuses[0], MPI_INT) == count);
    CHECK(statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == trial);
    CHECK(statuses[0].MPI_ERROR == 77 && requests[0] == MPI_REQUEST_NULL);
    MPI_Buffer_detach(&detached, &room);
    CHECK(detached == attached);
    free(out), free(in);
  }
  free(attached);
}

static void a_synchronous_send_waits_for_its_receive_and_a_buffered_one_does_not(void) {
  static char attached[2 * LONG_COUNT * sizeof(int)];
  int *values = counting_from(rank, LONG_COUNT), done, one, room;
  void* detached;
  MPI_Request request;
  MPI_Buffer_attach(attached, sizeof attached);
  MPI_Issend(&rank, 1, MPI_INT, next, 0, WORLD, &request);
  MPI_Bsend(values, LONG_COUNT, MPI_INT, next, 1, WORLD);
  memset(values, 0, LONG_COUNT * sizeof(int));
  MPI_Barrier(WORLD);
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  CHECK(!done);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Bsend(attached, sizeof attached, MPI_BYTE, next, 1, WORLD), MPI_ERR_BUFFER);
  MPI_Barrier(WORLD);
  MPI_Recv(values, LONG_COUNT, MPI_INT, previous, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(&one, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &room);
  CHECK(one == previous && counts_from(values, previous, LONG_COUNT));
  free(values);
}

static void a_buffer_can_be_swapped_in_place(void) {
  int* values = counting_from(rank, LONG_COUNT);
  MPI_Sendrecv_replace(values, LONG_COUNT, MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
  CHECK(counts_from(values, previous, LONG_COUNT));
  MPI_Request request;
  MPI_Isendrecv_replace(values, LONG_COUNT, MPI_INT, previous, 0, next, 0, WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  CHECK(counts_from(values, rank, LONG_COUNT));
  free(values);
}

static void persistent_requests_read_their_buffers_at_each_start(void) {
  int out, in, index;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Recv_init(&in, 1, MPI_INT, previous, 0, WORLD, &requests[0]);
  MPI_Ssend_init(&out, 1, MPI_INT, next, 0, WORLD, &requests[1]);
  for (out = 0; out < 3; out++) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    CHECK(in == out && requests[0] != MPI_REQUEST_NULL);
  }
  MPI_Waitany(2, requests, &index, statuses);
  CHECK(index == MPI_UNDEFINED && statuses[0].MPI_SOURCE == MPI_ANY_SOURCE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void any_and_some_name_the_requests_that_are_complete(void) {
  int in[3], indices[3], index, done;
  MPI_Request requests[3];
  MPI_Status statuses[3];
  for (int tag = 0; tag < 3; tag++)
    MPI_Irecv(&in[tag], 1, MPI_INT, previous, tag, WORLD, &requests[tag]);
  MPI_Testsome(3, requests, &done, indices, statuses);
  CHECK(done == 0);
  MPI_Barrier(WORLD);
  MPI_Send(&rank, 1, MPI_INT, next, 2, WORLD);
  MPI_Waitsome(3, requests, &done, indices, statuses);
  CHECK(done == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 2);
  MPI_Barrier(WORLD);
  MPI_Send(&rank, 1, MPI_INT, next, 1, WORLD);
  for (done = 0; !done;) MPI_Request_get_status(requests[1], &done, statuses);
  MPI_Testall(3, requests, &done, statuses);
  CHECK(!done && requests[1] != MPI_REQUEST_NULL && in[1] == previous);
  MPI_Testany(3, requests, &index, &done, statuses);
  CHECK(done && index == 1);

  MPI_Cancel(&requests[0]);
  MPI_Waitany(3, requests, &index, statuses);
  MPI_Test_cancelled(statuses, &done);
  CHECK(index == 0 && done);
  MPI_Waitsome(3, requests, &done, indices, statuses);
  CHECK(done == MPI_UNDEFINED);
}

static void a_matching_probe_hides_its_message_from_other_receives(void) {
  const int out[] = {1, 2, 3};
  int in[2], found;
  MPI_Request requests[2];
  MPI_Status status, statuses[2];
  MPI_Message message;
  MPI_Isend(out, 2, MPI_INT, next, 5, WORLD, &requests[0]);
  MPI_Isend(out + 2, 1, MPI_INT, next, 5, WORLD, &requests[1]);
  MPI_Mprobe(MPI_ANY_SOURCE, 5, WORLD, &message, &status);
  CHECK(status.MPI_SOURCE == previous && count_of(&status, MPI_INT) == 2);
  for (found = 0; !found;) MPI_Iprobe(previous, MPI_ANY_TAG, WORLD, &found, &status);
  CHECK(count_of(&status, MPI_INT) == 1 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
  MPI_Recv(in, 1, MPI_INT, previous, 5, WORLD, &status);
  CHECK(in[0] == 3);
  MPI_Mrecv(in, 2, MPI_INT, &message, &status);
  CHECK(counts_from(in, 1, 2) && message == MPI_MESSAGE_NULL);
  MPI_Waitall(2, requests, statuses);
}

static void the_null_rank_answers_at_once(void) {
  MPI_Status status;
  MPI_Message message;
  int value = 4;
  MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  CHECK(value == 4 && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
  CHECK(message == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
  CHECK(count_of(&status, MPI_INT) == 0);
}

static int query(void* state, MPI_Status* status) {
  *(int*)state += 1;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements_x(status, MPI_BYTE, INT64_MAX - 1);
}

static int release(void* state) {
  *(int*)state *= 10;
  return MPI_SUCCESS;
}

static int cancel(void* state, int complete) {
  *(int*)state += complete ? 0 : 2;
  return MPI_SUCCESS;
}

static void the_program_completes_a_generalized_request(void) {
  int state = 0, done;
  MPI_Count bytes;
  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(query, release, cancel, &state, &request);
  MPI_Test(&request, &done, &status);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  CHECK(!done && state == 30 && bytes == INT64_MAX - 1);
  CHECK(count_of(&status, MPI_BYTE) == MPI_UNDEFINED);
}

static int handled;

static void note_error(MPI_Comm* comm, int* code, ...) {
  int own_rank;
  MPI_Comm_rank(*comm, &own_rank);
  handled = own_rank == rank ? class_of(*code) : -1;
}

static void errors_reach_the_handler_with_their_class(void) {
  int values[2] = {0}, length;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  MPI_Errhandler_free(&handler);
  CHECK_ERROR(MPI_Send(values, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
  CHECK(handled == MPI_ERR_RANK);
  CHECK_ERROR(MPI_Send(values, 1, MPI_INT, 0, -5, WORLD), MPI_ERR_TAG);
  CHECK_ERROR(MPI_Send(values, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
  CHECK_ERROR(MPI_Send(values, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
  CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
  CHECK_ERROR(MPI_Send(values, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
  CHECK_ERROR(MPI_Bcast(values, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
  CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP);
  MPI_Error_string(MPI_ERR_TRUNCATE, text, &length);
  CHECK(strstr(text, "truncated") != NULL && length == (int)strlen(text));

  int in[2] = {-1, -1};
  MPI_Request requests[2];
  MPI_Status statuses[2] = {{.MPI_ERROR = 77}};
  MPI_Isend(values, 2, MPI_INT, next, 0, WORLD, &requests[0]);
  MPI_Irecv(in, 1, MPI_INT, previous, 0, WORLD, &requests[1]);
  CHECK_ERROR(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && in[1] == -1);
  CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);

  MPI_Send(values, 2, MPI_INT, next, 3, WORLD);
  CHECK_ERROR(MPI_Recv(in, 1, MPI_INT, previous, 3, WORLD, statuses), MPI_ERR_TRUNCATE);
  CHECK(statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == 3 && in[1] == -1);
}

// Arrays of a basic type take a shorter way through the library than anything else, and both kinds
// of request use the same handles in turn.
static void plain_and_derived_requests_mix_and_outlive_their_communicator(void) {
  MPI_Datatype every_other;
  MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  for (int round = 0; round < 4; round++) {
    const int out[] = {rank, round, rank + round};
    int in[] = {-1, -1, -1};
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    const int from = size - 1 - previous, to = size - 1 - next;
    const int spread_in = round & 1, spread_out = round >> 1;
    MPI_Irecv(in, 2 - spread_in, spread_in ? every_other : MPI_INT, from, 0, reversed, requests);
    MPI_Isend(out, 2 - spread_out, spread_out ? every_other : MPI_INT, to, 0, reversed,
              requests + 1);
    MPI_Comm_free(&reversed);
    MPI_Waitall(2, requests, statuses);
    CHECK(statuses[0].MPI_SOURCE == from && in[0] == previous && in[2 - spread_in] == -1);
    CHECK(in[1 + spread_in] == round + spread_out * previous);
  }
  MPI_Type_free(&every_other);
}

int main(void) {
  void (*const cases[])(void) = {
      every_mode_delivers_short_and_long_messages,
      a_synchronous_send_waits_for_its_receive_and_a_buffered_one_does_not,
      a_buffer_can_be_swapped_in_place,
      persistent_requests_read_their_buffers_at_each_start,
      any_and_some_name_the_requests_that_are_complete,
      a_matching_probe_hides_its_message_from_other_receives,
      the_null_rank_answers_at_once,
      the_program_completes_a_generalized_request,
      plain_and_derived_requests_mix_and_outlive_their_communicator,
      errors_reach_the_handler_with_their_class,
      NULL};
  return run_cases(cases);
}
