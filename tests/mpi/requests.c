/* The rarer kinds of request, and the non-blocking collectives. */
#include <unistd.h>

#include "check.h"

static void persistent_and_ready_sends(void) {
  static char buffer[MPI_BSEND_OVERHEAD + sizeof(int)];
  int out = 0, in = 0, attached;
  void* address;
  MPI_Request sends[3], receive;
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Send_init(&out, 1, MPI_INT, next, 0, WORLD, &sends[0]);
  MPI_Bsend_init(&out, 1, MPI_INT, next, 0, WORLD, &sends[1]);
  MPI_Rsend_init(&out, 1, MPI_INT, next, 0, WORLD, &sends[2]);
  for (int mode = 0; mode < 5; mode++) {
    out = 10 * rank + mode;
    MPI_Irecv(&in, 1, MPI_INT, previous, 0, WORLD, &receive);
    MPI_Barrier(WORLD);
    if (mode == 3) {
      MPI_Rsend(&out, 1, MPI_INT, next, 0, WORLD);
    } else if (mode == 4) {
      MPI_Irsend(&out, 1, MPI_INT, next, 0, WORLD, &sends[0]);
      MPI_Wait(&sends[0], MPI_STATUS_IGNORE);
    } else {
      MPI_Start(&sends[mode]);
      MPI_Wait(&sends[mode], MPI_STATUS_IGNORE);
      MPI_Request_free(&sends[mode]);
    }
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK(in == 10 * previous + mode);
  }
  MPI_Buffer_detach(&address, &attached);
}

static void probes_find_what_is_then_received(void) {
  int in = -1, found = 0;
  MPI_Request send, receive;
  MPI_Status status;
  MPI_Message message;
  MPI_Isend(&rank, 1, MPI_INT, next, 5, WORLD, &send);
  MPI_Probe(previous, MPI_ANY_TAG, WORLD, &status);
  MPI_Improbe(previous, 5, WORLD, &found, &message, MPI_STATUS_IGNORE);
  CHECK(status.MPI_TAG == 5 && found);
  MPI_Imrecv(&in, 1, MPI_INT, &message, &receive);
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  CHECK(in == previous);
  MPI_Isendrecv(&rank, 1, MPI_INT, previous, 6, &in, 1, MPI_INT, next, 6, WORLD, &receive);
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  CHECK(in == next);
}

/* The call is local, so it must not wait for a peer that is busy. */
static void cancelling_a_buffered_send_returns_at_once(void) {
  static char buffer[MPI_BSEND_OVERHEAD + LONG_COUNT * sizeof(int)];
  int *values = counting_from(0, LONG_COUNT), cancelled = 0, attached;
  void* address;
  MPI_Request request;
  MPI_Status status;
  if (rank == 0 && size > 1) {
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Ibsend(values, LONG_COUNT, MPI_INT, 1, 0, WORLD, &request);
    const double start = MPI_Wtime();
    MPI_Cancel(&request);
    /* Only simulated time can be relied on. */
    int *is_simulated, found;
    MPI_Comm_get_attr(WORLD, MPI_WTIME_IS_GLOBAL, &is_simulated, &found);
    CHECK(!*is_simulated || MPI_Wtime() - start < 0.01);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Buffer_detach(&address, &attached);
  }
  if (rank == 1) usleep(20000);
  free(values);
}

static void duplicates_that_are_under_way_together_stay_apart(void) {
  MPI_Comm other, copies[2];
  MPI_Request requests[2];
  int in[2], out[2] = {1, 2};
  MPI_Comm_split(WORLD, 0, -rank, &other);
  for (int step = 0; step < 2; step++) {
    const int which = (step + rank) % 2;
    MPI_Comm_idup(which ? other : WORLD, &copies[which], &requests[which]);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Isend(&out[0], 1, MPI_INT, rank, 0, copies[0], &requests[0]);
  MPI_Isend(&out[1], 1, MPI_INT, size - 1 - rank, 0, copies[1], &requests[1]);
  for (int which = 1; which >= 0; which--)
    MPI_Recv(&in[which], 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[which], MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, copies[1]);
  CHECK(in[0] == size && in[1] == 2 * size);
}

static void all_non_blocking_collectives_at_once(void) {
  enum { MOST = 16 };
  int ones[MOST], bytes[MOST], got[13][MOST] = {{0}}, commutes = 0;
  int *places = counting_from(0, size), *mine = counting_from(100 * rank, size);
  MPI_Datatype types[MOST];
  MPI_Request r[12];
  const int root = size - 1, sum = size * (size - 1) / 2;
  for (int i = 0; i < size; i++) ones[i] = 1, bytes[i] = i * sizeof(int), types[i] = MPI_INT;
  MPI_Igather(&rank, 1, MPI_INT, got[0], 1, MPI_INT, root, WORLD, &r[0]);
  MPI_Igatherv(&rank, 1, MPI_INT, got[1], ones, places, MPI_INT, root, WORLD, &r[1]);
  MPI_Iscatter(mine, 1, MPI_INT, got[2], 1, MPI_INT, root, WORLD, &r[2]);
  MPI_Iscatterv(mine, ones, places, MPI_INT, got[3], 1, MPI_INT, root, WORLD, &r[3]);
  MPI_Iallgatherv(&rank, 1, MPI_INT, got[4], ones, places, MPI_INT, WORLD, &r[4]);
  MPI_Ialltoall(mine, 1, MPI_INT, got[5], 1, MPI_INT, WORLD, &r[5]);
  MPI_Ialltoallv(mine, ones, places, MPI_INT, got[6], ones, places, MPI_INT, WORLD, &r[6]);
  MPI_Ireduce(&rank, got[7], 1, MPI_INT, MPI_SUM, root, WORLD, &r[7]);
  MPI_Ireduce_scatter(mine, got[8], ones, MPI_INT, MPI_SUM, WORLD, &r[8]);
  MPI_Ireduce_scatter_block(mine, got[9], 1, MPI_INT, MPI_SUM, WORLD, &r[9]);
  MPI_Iscan(ones, got[10], 1, MPI_INT, MPI_SUM, WORLD, &r[10]);
  MPI_Iexscan(ones, got[11], 1, MPI_INT, MPI_SUM, WORLD, &r[11]);
  MPI_Alltoallw(mine, ones, bytes, types, got[12], ones, bytes, types, WORLD);
  MPI_Waitall(12, r, MPI_STATUSES_IGNORE);

  if (rank == root)
    CHECK(counts_from(got[0], 0, size) && counts_from(got[1], 0, size) && got[7][0] == sum);
  CHECK(got[2][0] == 100 * root + rank && got[3][0] == got[2][0] && counts_from(got[4], 0, size));
  for (int i = 0; i < size; i++)
    CHECK(got[5][i] == 100 * i + rank && got[6][i] == got[5][i] && got[12][i] == got[5][i]);
  CHECK(got[8][0] == 100 * sum + size * rank && got[9][0] == got[8][0]);
  CHECK(got[10][0] == rank + 1 && (rank == 0 || got[11][0] == rank));
  MPI_Op_commutative(MPI_SUM, &commutes);
  CHECK(commutes);
  free(places), free(mine);
}

static void gather_and_scatter_leave_spare_room_alone(void) {
  MPI_Datatype spaced;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  for (int round = 0; round < 4; round++) {
    const int root = round % 2 * (size - 1), step = 1 + round / 2;
    const MPI_Datatype type = step == 1 ? MPI_INT : spaced;
    int *all = counting_from(-1000, 6 * size), *own = counting_from(-10, 6);
    MPI_Gather(&rank, 1, MPI_INT, all, 3, type, root, WORLD);
    for (int i = 0; rank == root && i < 3 * step * size; i++)
      CHECK(all[i] == (i % (3 * step) == 0 ? i / (3 * step) : i - 1000));
    for (int i = 0; i < size; i++) all[i] = 50 + i;
    MPI_Scatter(all, 1, MPI_INT, own, 3, type, root, WORLD);
    CHECK(own[0] == 50 + rank && counts_from(own + 1, -9, 5));
    free(all), free(own);
  }
}

/* The second pair of requests gets the handles of the first, and no message at first. */
static void a_list_that_is_tested_again_may_hold_new_requests(void) {
  for (int round = 0; round < 2; round++) {
    int got[2] = {-1, -1}, done = 1;
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
      const int place = round == 0 ? i : 1 - i;
      MPI_Irecv(&got[place], 1, MPI_INT, 0, place, MPI_COMM_SELF, &requests[place]);
    }
    for (int tag = 0; tag < 2; tag++) {
      for (int again = 0; again < 2; again++) {
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
        CHECK(!done);
      }
      MPI_Send(&round, 1, MPI_INT, 0, 1 - tag, MPI_COMM_SELF);
    }
    while (!done) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(got[0] == round && got[1] == round);
  }
}

static void an_empty_list_tests_as_complete(void) {
  int done = 0;
  MPI_Testall(0, NULL, &done, MPI_STATUSES_IGNORE);
  CHECK(done);
}

/* The send is complete at the first test. At the second, its cancel has yet to be answered. */
static void a_list_that_is_tested_again_may_hold_a_cancelled_send(void) {
  int got = -1, done = 1, cancelled = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Isend(&rank, 1, MPI_INT, next, 77, WORLD, &requests[0]);
  MPI_Irecv(&got, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
  MPI_Testall(2, requests, &done, statuses);
  CHECK(!done);
  MPI_Cancel(&requests[0]);
  MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  while (!done) MPI_Testall(2, requests, &done, statuses);
  MPI_Test_cancelled(&statuses[0], &cancelled);
  CHECK(cancelled && got == rank);
}

/* Two are null, and in the second round one is too short for its message. */
static void a_list_with_holes_gives_each_status_its_place(void) {
  enum { COUNT = 8, TOO_SHORT = 4 };
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  for (int truncates = 0; truncates < 2; truncates++) {
    int out[2] = {1, 2}, in[COUNT][2];
    MPI_Request requests[COUNT], sends[COUNT];
    MPI_Status statuses[COUNT];
    for (int i = 0; i < COUNT; i++) {
      requests[i] = sends[i] = MPI_REQUEST_NULL;
      statuses[i].MPI_ERROR = MPI_ERR_OTHER;
      if (i % 4 == 2) continue;
      MPI_Irecv(in[i], truncates && i == TOO_SHORT ? 1 : 2, MPI_INT, previous, i, WORLD,
                &requests[i]);
      MPI_Isend(out, 2, MPI_INT, next, i, WORLD, &sends[i]);
    }
    CHECK_ERROR(MPI_Waitall(COUNT, requests, statuses),
                truncates ? MPI_ERR_IN_STATUS : MPI_SUCCESS);
    CHECK(MPI_Waitall(COUNT, sends, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    for (int i = 0; i < COUNT; i++) {
      CHECK(requests[i] == MPI_REQUEST_NULL && sends[i] == MPI_REQUEST_NULL);
      CHECK(statuses[i].MPI_TAG == (i % 4 == 2 ? MPI_ANY_TAG : i));
      if (truncates)
        CHECK_ERROR(statuses[i].MPI_ERROR, i == TOO_SHORT ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
  }
}

static void an_exchange_reports_its_receive(void) {
  int out[2] = {rank, 2}, in[3] = {0};
  MPI_Status status;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Sendrecv(out, 2, MPI_INT, next, 5, in, 3, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &status);
  CHECK(in[0] == previous && status.MPI_SOURCE == previous && count_of(&status, MPI_INT) == 2);
  CHECK_ERROR(MPI_Sendrecv(out, 2, MPI_INT, next, 6, in, 1, MPI_INT, previous, 6, WORLD, &status),
              MPI_ERR_TRUNCATE);
  CHECK_ERROR(MPI_Sendrecv(out, 2, MPI_INT, size, 7, in, 2, MPI_INT, previous, 7, WORLD, &status),
              MPI_ERR_RANK);
}

int main(void) {
  void (*const cases[])(void) = {an_empty_list_tests_as_complete,
                                 persistent_and_ready_sends,
                                 a_list_that_is_tested_again_may_hold_new_requests,
                                 a_list_that_is_tested_again_may_hold_a_cancelled_send,
                                 a_list_with_holes_gives_each_status_its_place,
                                 an_exchange_reports_its_receive,
                                 probes_find_what_is_then_received,
                                 cancelling_a_buffered_send_returns_at_once,
                                 duplicates_that_are_under_way_together_stay_apart,
                                 all_non_blocking_collectives_at_once,
                                 gather_and_scatter_leave_spare_room_alone,
                                 NULL};
  return run_cases(cases);
}
