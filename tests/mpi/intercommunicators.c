/* Collectives between every third rank and the rest. */
#include "check.h"

enum { MOST = 16 };

static MPI_Comm between;
static int side, place, own_size, other_size, others[MOST], ones[MOST], reversed[MOST];

static void make_groups(void) {
  MPI_Comm own;
  MPI_Group all, other;
  int is_between, *numbers = counting_from(0, size);
  side = rank % 3 == 0;
  MPI_Comm_split(WORLD, side, rank, &own);
  MPI_Intercomm_create(own, 0, WORLD, side, 0, &between);
  MPI_Comm_test_inter(between, &is_between);
  MPI_Comm_rank(between, &place);
  MPI_Comm_size(between, &own_size);
  MPI_Comm_remote_size(between, &other_size);
  MPI_Comm_remote_group(between, &other);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_translate_ranks(other, other_size, numbers, all, others);
  CHECK(is_between && others[0] == side);
  for (int i = 0; i < other_size; i++) ones[i] = 1, reversed[i] = other_size - 1 - i;
  free(numbers);
}

static int sum_of_others(void) {
  int sum = 0;
  for (int i = 0; i < other_size; i++) sum += others[i];
  return sum;
}

static void each_side_has_the_root_in_turn(void) {
  for (int turn = 0; turn < 2; turn++) {
    const int is_root = side == turn && place == own_size - 1;
    const int root = side != turn ? other_size - 1 : is_root ? MPI_ROOT : MPI_PROC_NULL;
    int *data = counting_from(rank, LONG_COUNT), in[MOST], backwards[MOST], sum = -1, got[2];
    MPI_Bcast(data, LONG_COUNT, MPI_INT, root, between);
    CHECK(counts_from(data, side != turn ? others[root] : rank, LONG_COUNT));
    MPI_Gather(&rank, 1, MPI_INT, in, 1, MPI_INT, root, between);
    MPI_Gatherv(&rank, 1, MPI_INT, backwards, ones, reversed, MPI_INT, root, between);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, root, between);
    CHECK(sum == (is_root ? sum_of_others() : -1));
    for (int i = 0; is_root && i < other_size; i++)
      CHECK(in[i] == others[i] && backwards[reversed[i]] == others[i]);
    MPI_Scatter(in, 1, MPI_INT, &got[0], 1, MPI_INT, root, between);
    MPI_Scatterv(backwards, ones, reversed, MPI_INT, &got[1], 1, MPI_INT, root, between);
    CHECK(side == turn || (got[0] == rank && got[1] == rank));
    free(data);
  }
}

static void each_side_hears_from_the_other(void) {
  int in[4][MOST], out[MOST], sum;
  MPI_Request request;
  for (int i = 0; i < other_size; i++) out[i] = 100 * rank + others[i];
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, between, &request);
  MPI_Allgather(&rank, 1, MPI_INT, in[0], 1, MPI_INT, between);
  MPI_Allgatherv(&rank, 1, MPI_INT, in[1], ones, reversed, MPI_INT, between);
  MPI_Alltoall(out, 1, MPI_INT, in[2], 1, MPI_INT, between);
  MPI_Alltoallv(in[2], ones, reversed, MPI_INT, in[3], ones, reversed, MPI_INT, between);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(sum == sum_of_others());
  for (int i = 0; i < other_size; i++) {
    CHECK(in[0][i] == others[i] && in[1][reversed[i]] == others[i]);
    CHECK(in[2][i] == 100 * others[i] + rank && in[3][reversed[i]] % 100 == others[i]);
  }
}

static void a_side_shares_out_the_sums_of_the_other(void) {
  int *out = counting_from(rank, own_size * other_size), in[MOST], again[MOST], counts[MOST];
  for (int i = 0; i < own_size; i++) counts[i] = other_size;
  MPI_Reduce_scatter_block(out, in, other_size, MPI_INT, MPI_SUM, between);
  MPI_Reduce_scatter(out, again, counts, MPI_INT, MPI_SUM, between);
  for (int i = 0; i < other_size; i++)
    CHECK(in[i] == sum_of_others() + other_size * (place * other_size + i) && again[i] == in[i]);
  MPI_Comm_set_errhandler(between, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, between), MPI_ERR_COMM);
  free(out);
}

int main(void) {
  void (*const cases[])(void) = {make_groups, each_side_has_the_root_in_turn,
                                 each_side_hears_from_the_other,
                                 a_side_shares_out_the_sums_of_the_other, NULL};
  return run_cases(cases);
}
