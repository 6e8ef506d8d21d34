/* Each case runs with short and long blocks, with and without gaps, in place and not. */
#include "check.h"

static int count, in_place, root;
/* One int in every `spacing`. */
static MPI_Datatype item;
static int spacing;
static int *out, *in, *counts, *offsets;

static int value(int from, int to, int index) {
  return from * 100000 + to * 10000 + index;
}

static int* at(int* buffer, int index) {
  return buffer + index * spacing;
}

static void fill(int* block, int items, int from, int to) {
  for (int i = 0; i < items; i++) *at(block, i) = value(from, to, i);
}

static int holds(int* block, int items, int from, int to) {
  for (int i = 0; i < items; i++) {
    if (*at(block, i) != value(from, to, i)) return 0;
  }
  return 1;
}

/* Uneven blocks are in reverse order, and some are empty. */
static void lay_out(int uneven, int shift) {
  for (int member = 0; member < size; member++) {
    counts[member] = uneven ? (member + shift) % 3 * count / 2 : count;
    offsets[member] = (uneven ? size - 1 - member : member) * count;
  }
}

static void gather_and_scatter(int uneven) {
  lay_out(uneven, 1);
  const int stays = in_place && rank == root, own = counts[rank];
  void* mine = stays ? MPI_IN_PLACE : out;
  fill(stays ? at(in, offsets[rank]) : out, own, rank, 1);
  if (uneven) MPI_Gatherv(mine, own, item, in, counts, offsets, item, root, WORLD);
  if (!uneven) MPI_Gather(mine, own, item, in, count, item, root, WORLD);
  for (int member = 0; rank == root && member < size; member++) {
    CHECK(holds(at(in, offsets[member]), counts[member], member, 1));
    fill(at(in, offsets[member]), counts[member], member, 2);
  }
  if (uneven) MPI_Scatterv(in, counts, offsets, item, mine, own, item, root, WORLD);
  if (!uneven) MPI_Scatter(in, count, item, mine, own, item, root, WORLD);
  CHECK(stays || holds(out, own, rank, 2));
}

static void allgather(int uneven) {
  lay_out(uneven, 1);
  void* mine = in_place ? MPI_IN_PLACE : out;
  fill(in_place ? at(in, offsets[rank]) : out, counts[rank], rank, 3 + uneven);
  if (uneven) MPI_Allgatherv(mine, counts[rank], item, in, counts, offsets, item, WORLD);
  if (!uneven) MPI_Allgather(mine, count, item, in, count, item, WORLD);
  for (int member = 0; member < size; member++)
    CHECK(holds(at(in, offsets[member]), counts[member], member, 3 + uneven));
}

static void alltoall(int uneven) {
  lay_out(uneven, rank);
  void* mine = in_place ? MPI_IN_PLACE : out;
  for (int to = 0; to < size; to++)
    fill(at(in_place ? in : out, offsets[to]), counts[to], rank, to);
  if (uneven) MPI_Alltoallv(mine, counts, offsets, item, in, counts, offsets, item, WORLD);
  if (!uneven) MPI_Alltoall(mine, count, item, in, count, item, WORLD);
  for (int from = 0; from < size; from++)
    CHECK(holds(at(in, offsets[from]), counts[from], from, rank));
}

/* An int stands for the map x -> a x + b, modulo 251. Composing these does not commute. */
static int compose(int first, int second) {
  return first / 256 * (second / 256) % 251 * 256 +
         (first % 256 * (second / 256) + second % 256) % 251;
}

static int add(int first, int second) {
  return first + second;
}

static int (*combine)(int, int);

static void combine_items(void* left, void* right, int* items, MPI_Datatype* type) {
  MPI_Aint lower, extent;
  MPI_Type_get_extent(*type, &lower, &extent);
  CHECK(extent == spacing * (MPI_Aint)sizeof(int));
  for (int i = 0; i < *items; i++) *at(right, i) = combine(*at(left, i), *at(right, i));
}

static int operand(int member, int index) {
  return (2 + member) * 256 + (index + 7 * member) % 251;
}

static void* operands(int items, int stays) {
  for (int i = 0; i < items; i++) *at(stays ? in : out, i) = operand(rank, i);
  return stays ? MPI_IN_PLACE : out;
}

static int is_reduced(int members, int first, int items) {
  for (int i = 0; i < items; i++) {
    int expected = operand(0, first + i);
    for (int member = 1; member < members; member++)
      expected = combine(expected, operand(member, first + i));
    if (*at(in, i) != expected) return 0;
  }
  return 1;
}

static void reductions(int commutes) {
  MPI_Op op;
  combine = commutes ? add : compose;
  MPI_Op_create(combine_items, commutes, &op);
  MPI_Reduce(operands(count, in_place && rank == root), in, count, item, op, root, WORLD);
  CHECK(rank != root || is_reduced(size, 0, count));
  MPI_Allreduce(operands(count, in_place), in, count, item, op, WORLD);
  CHECK(is_reduced(size, 0, count));
  MPI_Scan(operands(count, in_place), in, count, item, op, WORLD);
  CHECK(is_reduced(rank + 1, 0, count));
  MPI_Exscan(operands(count, in_place), in, count, item, op, WORLD);
  CHECK(rank == 0 || is_reduced(rank, 0, count));
  MPI_Reduce_scatter_block(operands(size * count, in_place), in, count, item, op, WORLD);
  CHECK(is_reduced(size, rank * count, count));

  lay_out(1, 1);
  int first = 0;
  for (int member = 0; member < rank; member++) first += counts[member];
  MPI_Reduce_scatter(operands(size * count, in_place), in, counts, item, op, WORLD);
  CHECK(is_reduced(size, first, counts[rank]));
  MPI_Op_free(&op);
}

static void every_collective_in_every_shape(void) {
  counts = counting_from(0, size);
  offsets = counting_from(0, size);
  for (int shape = 0; shape < 8; shape++) {
    count = shape & 1 ? LONG_COUNT : 2;
    in_place = shape >> 1 & 1;
    spacing = shape & 4 ? 2 : 1;
    root = shape * 3 / 2 % size;
    MPI_Type_create_resized(MPI_INT, 0, spacing * sizeof(int), &item);
    MPI_Type_commit(&item);
    out = counting_from(0, size * count * spacing);
    in = counting_from(0, size * count * spacing);
    fill(in, count, rank, 0);
    MPI_Bcast(in, count, item, root, WORLD);
    CHECK(holds(in, count, root, 0));
    for (int variant = 0; variant < 2; variant++) {
      gather_and_scatter(variant);
      allgather(variant);
      alltoall(variant);
      reductions(variant);
    }
    for (int gap = 1; spacing == 2 && gap < 2 * size * count; gap += 2) CHECK(in[gap] == gap);
    MPI_Type_free(&item);
    free(out), free(in);
  }
  free(counts), free(offsets);
}

static int reduced_int(int own, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, op, WORLD);
  return own;
}

static void predefined_reductions_give_the_textbook_values(void) {
  CHECK(reduced_int(rank, MPI_SUM) == size * (size - 1) / 2 &&
        reduced_int(2, MPI_PROD) == 1 << size);
  CHECK(reduced_int(-rank, MPI_MIN) == 1 - size && reduced_int(rank - 1, MPI_MAX) == size - 2);
  CHECK(!reduced_int(rank, MPI_LAND) && reduced_int(rank == 0, MPI_LOR));
  CHECK(!reduced_int(rank + 1, MPI_LXOR) == (size % 2 == 0));
  CHECK(reduced_int(1 << rank, MPI_BOR) == (1 << size) - 1 &&
        reduced_int(5, MPI_BXOR) == size % 2 * 5);
  CHECK(reduced_int(~(1 << rank), MPI_BAND) == -(1 << size));

  struct {
    double value;
    int index;
  } pairs[3] = {{rank, rank}, {-rank, rank}, {1, size - rank}};
  MPI_Allreduce(MPI_IN_PLACE, pairs, 3, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  CHECK(pairs[0].index == size - 1 && pairs[1].index == 0 && pairs[2].index == 1);
  double product[2] = {0, 1};
  MPI_Reduce_local((double[]){0, 2}, product, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD);
  CHECK(product[0] == -2 && product[1] == 0);
}

static void non_blocking_collectives_overlap_and_finish_in_any_order(void) {
  int sum, last = rank, *all = counting_from(9, size), *swapped = counting_from(9, size);
  int *ones = counting_from(0, size), *places = counting_from(0, size),
      *types = counting_from(0, size);
  for (int member = 0; member < size; member++)
    ones[member] = 1, places[member] *= sizeof(int), types[member] = MPI_INT;
  MPI_Request requests[5];
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &requests[0]);
  MPI_Ibcast(&last, 1, MPI_INT, size - 1, WORLD, &requests[1]);
  MPI_Iallgather(&rank, 1, MPI_INT, all, 1, MPI_INT, WORLD, &requests[2]);
  MPI_Ialltoallw(places, ones, places, types, swapped, ones, places, types, WORLD, &requests[3]);
  MPI_Ibarrier(WORLD, &requests[4]);
  for (int i = 0; i < 5; i++) MPI_Wait(&requests[(i + rank) % 5], MPI_STATUS_IGNORE);
  CHECK(sum == size * (size - 1) / 2 && last == size - 1 && counts_from(all, 0, size));
  CHECK(swapped[previous] == places[rank]);
  free(all), free(swapped), free(ones), free(places), free(types);
}

static void blocks_may_be_shorter_than_their_room(void) {
  int *all = counting_from(0, 3 * size), own[3];
  for (int trial = 0; trial < 4; trial++) {
    const int at_root = trial < 2 ? 0 : size - 1, stays = trial % 2 && rank == at_root;
    for (int i = 0; i < 3 * size; i++) all[i] = -1;
    int* block = stays ? &all[3 * rank] : own;
    block[0] = rank, block[1] = 100 + rank;
    MPI_Gather(stays ? MPI_IN_PLACE : own, 2, MPI_INT, all, 3, MPI_INT, at_root, WORLD);
    for (int member = 0; rank == at_root && member < size; member++)
      CHECK(!memcmp(&all[3 * member], (int[]){member, 100 + member, -1}, sizeof own));
    for (int i = 0; i < 2 * size; i++) all[i] = i;
    own[2] = -1;
    MPI_Scatter(all, 2, MPI_INT, own, 3, MPI_INT, at_root, WORLD);
    CHECK(counts_from(own, 2 * rank, 2) && own[2] == -1);
  }
  free(all);
}

static void reals_count_as_truth_values(void) {
  double truths[] = {0.5, rank};
  MPI_Allreduce(MPI_IN_PLACE, truths, 2, MPI_DOUBLE, MPI_LAND, WORLD);
  CHECK(truths[0] != 0 && truths[1] == 0);
}

int main(void) {
  void (*const cases[])(void) = {every_collective_in_every_shape,
                                 blocks_may_be_shorter_than_their_room,
                                 reals_count_as_truth_values,
                                 predefined_reductions_give_the_textbook_values,
                                 non_blocking_collectives_overlap_and_finish_in_any_order,
                                 NULL};
  return run_cases(cases);
}
