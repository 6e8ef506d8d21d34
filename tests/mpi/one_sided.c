/* Puts, gets and accumulates, under each kind of epoch. */
#include "check.h"

static MPI_Win win;
static int* cells;

/* Rank r's cells count from 100000 r. */
static void open_window(void) {
  cells = counting_from(100000 * rank, LONG_COUNT);
  MPI_Win_create(cells, LONG_COUNT * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &win);
}

static void close_window(void) {
  MPI_Win_free(&win);
  free(cells);
}

static MPI_Datatype every(int step, int count) {
  MPI_Datatype one, type;
  MPI_Type_create_resized(MPI_INT, 0, step * (MPI_Aint)sizeof(int), &one);
  MPI_Type_contiguous(count, one, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&one);
  return type;
}

static MPI_Group only(int member) {
  MPI_Group world, group;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &member, &group);
  MPI_Group_free(&world);
  return group;
}

static void fences_complete_puts_and_gets_of_any_length(void) {
  open_window();
  for (int count = 1; count <= LONG_COUNT; count *= 18) {
    int* out = counting_from(rank + count, count);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(out, count, MPI_INT, next, LONG_COUNT - count, count, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(counts_from(cells + LONG_COUNT - count, previous + count, count));
    memset(out, 0, (size_t)count * sizeof *out);
    MPI_Get(out, count, MPI_INT, next, LONG_COUNT - count, count, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(counts_from(out, rank + count, count));
    free(out);
  }
  close_window();
}

static void both_sides_may_have_gaps(void) {
  enum { COUNT = LONG_COUNT / 3 };
  int *out = counting_from(0, 2 * COUNT), *back = counting_from(0, 2 * COUNT);
  MPI_Datatype second = every(2, COUNT), third = every(3, COUNT);
  open_window();
  MPI_Win_fence(0, win);
  MPI_Put(out, 1, second, next, 1, 1, third, win);
  MPI_Win_fence(0, win);
  MPI_Accumulate(out, COUNT, MPI_INT, next, 1, 1, third, MPI_SUM, win);
  MPI_Get_accumulate(out, 1, second, back, 1, second, next, 1, 1, third, MPI_SUM, win);
  MPI_Type_free(&second);
  MPI_Win_fence(0, win);
  MPI_Get(out, COUNT, MPI_INT, next, 1, 1, third, win);
  MPI_Type_free(&third);
  MPI_Win_fence(0, win);
  for (int i = 0; i < COUNT; i++) {
    CHECK(cells[3 * i] == 100000 * rank + 3 * i && cells[3 * i + 1] == 5 * i);
    CHECK(back[2 * i] == 3 * i && back[2 * i + 1] == 2 * i + 1 && out[i] == 5 * i);
  }
  close_window();
  free(out);
  free(back);
}

static void a_put_waits_for_its_targets_post(void) {
  MPI_Group origin = only(previous), target = only(next);
  open_window();
  for (int round = 0; round < 2; round++) {
    int done = 0;
    MPI_Win_start(target, 0, win);
    for (const double until = MPI_Wtime() + rank * 1e-5; MPI_Wtime() < until;) continue;
    cells[0] = -1;
    MPI_Win_post(origin, 0, win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    if (round == 0) MPI_Win_wait(win);
    while (round == 1 && !done) MPI_Win_test(win, &done);
    CHECK(cells[0] == previous);
  }
  close_window();
}

static void an_exclusive_lock_keeps_others_out(void) {
  open_window();
  for (int round = 0; round < 5; round++) {
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush_local(0, win);
    value++;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
  }
  MPI_Barrier(WORLD);
  CHECK(rank != 0 || cells[0] == 5 * size);
  close_window();
}

static void requests_complete_alone_or_by_a_flush(void) {
  int pair[3] = {0, -1, 0}, one = 1, before;
  MPI_Request requests[3];
  MPI_Datatype gapped = every(2, 2);
  open_window();
  MPI_Win_lock_all(0, win);
  MPI_Rget(pair, 1, gapped, next, 4, 2, MPI_INT, win, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  CHECK(pair[0] == 100000 * next + 4 && pair[1] == -1 && pair[2] == pair[0] + 1);
  MPI_Rput(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win, requests);
  MPI_Raccumulate(&one, 1, MPI_INT, next, 1, 1, MPI_INT, MPI_REPLACE, win, requests + 1);
  MPI_Rget_accumulate(&one, 1, MPI_INT, &before, 1, MPI_INT, next, 1, 1, MPI_INT, MPI_SUM, win,
                      requests + 2);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  CHECK(before == 1);
  MPI_Rget(pair, 1, gapped, next, 6, 2, MPI_INT, win, requests);
  MPI_Win_flush_local_all(win);
  CHECK(pair[2] == 100000 * next + 7);
  pair[2] = 0;
  MPI_Win_flush_all(win);
  MPI_Barrier(WORLD);
  CHECK(cells[0] == previous && cells[1] == 2);
  MPI_Win_unlock_all(win);
  close_window();
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  CHECK(pair[2] == 0);
}

static void count_atomically(const char* by_adapter) {
  enum { ROUNDS = 10 };
  long *words, one = 1, bit = 1L << rank % 60, tickets = 0, seen, wanted;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "acc_single_intrinsic", by_adapter);
  MPI_Win_allocate(3 * sizeof *words, sizeof *words, info, WORLD, &words, &win);
  words[0] = words[1] = words[2] = 0;
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, win);
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
    tickets += seen;
  }
  for (long expected = 0;; expected = seen) {
    wanted = expected + 1;
    MPI_Compare_and_swap(&wanted, &expected, &seen, MPI_LONG, 0, 1, win);
    MPI_Win_flush(0, win);
    if (seen == expected) break;
  }
  MPI_Accumulate(&bit, 1, MPI_LONG, 0, 2, 1, MPI_LONG, MPI_BOR, win);
  MPI_Win_unlock_all(win);
  MPI_Allreduce(MPI_IN_PLACE, &tickets, 1, MPI_LONG, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &bit, 1, MPI_LONG, MPI_BOR, WORLD);
  CHECK(tickets == (long)ROUNDS * size * (ROUNDS * size - 1) / 2);
  CHECK(rank != 0 || (words[0] == ROUNDS * size && words[1] == size && words[2] == bit));
  MPI_Win_free(&win);
}

static void atomics_lose_no_update(void) {
  count_atomically("false");
  count_atomically("true");
}

static void a_long_epoch_keeps_its_order(void) {
  open_window();
  MPI_Win_fence(0, win);
  int* values = counting_from(0, 3000);
  for (int i = 0; i < 3000; i++)
    MPI_Accumulate(values + i, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_fence(0, win);
  CHECK(cells[0] == 2999);
  close_window();
  free(values);
}

static void a_loop_that_watches_its_window_sees_a_put(void) {
  open_window();
  MPI_Win_lock_all(0, win);
  const volatile int* token = cells;
  while (rank > 0 && *token != previous) {
    if (rank % 3 == 0) MPI_Win_sync(win);
    if (rank % 3 == 1) MPI_Win_flush(rank, win);
    if (rank % 3 == 2) MPI_Win_flush_local_all(win);
  }
  MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win);
  MPI_Win_unlock_all(win);
  close_window();
}

static void a_loop_of_requests_on_its_own_part_serves_others(void) {
  int seen = -1;
  MPI_Request request;
  open_window();
  MPI_Win_lock_all(0, win);
  while (rank > 0 && seen != previous) {
    MPI_Rget_accumulate(NULL, 0, MPI_INT, &seen, 1, MPI_INT, rank, 0, 1, MPI_INT, MPI_NO_OP, win,
                        &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Accumulate(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_unlock_all(win);
  close_window();
}

/* Ranks 0 and 1 lock all and access each other, while ranks 2 and 3 wait for one of them each. */
static void locking_all_does_not_wait_for_exclusive_claims(void) {
  int seen = -1;
  if (size < 4) return;
  open_window();
  if (rank < 2) MPI_Win_lock_all(0, win);
  MPI_Barrier(WORLD);
  if (rank < 2) {
    for (int pass = 0; pass < 2000; pass++) MPI_Win_sync(win);
    MPI_Get(&seen, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    CHECK(seen == 100000 * (1 - rank));
  } else if (rank < 4) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank - 2, 0, win);
    MPI_Win_unlock(rank - 2, win);
  }
  close_window();
}

int main(void) {
  static void (*const cases[])(void) = {fences_complete_puts_and_gets_of_any_length,
                                        both_sides_may_have_gaps,
                                        a_put_waits_for_its_targets_post,
                                        an_exclusive_lock_keeps_others_out,
                                        requests_complete_alone_or_by_a_flush,
                                        atomics_lose_no_update,
                                        a_long_epoch_keeps_its_order,
                                        a_loop_that_watches_its_window_sees_a_put,
                                        a_loop_of_requests_on_its_own_part_serves_others,
                                        locking_all_does_not_wait_for_exclusive_claims,
                                        NULL};
  return run_cases(cases);
}
