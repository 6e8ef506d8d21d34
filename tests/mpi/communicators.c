#include "check.h"

static int rank_in(MPI_Comm comm) {
  int own;
  MPI_Comm_rank(comm, &own);
  return own;
}

static int size_of(MPI_Comm comm) {
  int members;
  MPI_Comm_size(comm, &members);
  return members;
}

/* Checks a communicator's members by sending round it, and frees it. */
static void check_members(MPI_Comm comm, int count, const int* expected) {
  const int own = rank_in(comm), before = (own + count - 1) % count;
  int heard, *all = counting_from(0, count);
  MPI_Status status;
  CHECK(size_of(comm) == count && expected[own] == rank);
  MPI_Sendrecv(&rank, 1, MPI_INT, (own + 1) % count, 0, &heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm,
               &status);
  CHECK(status.MPI_SOURCE == before && heard == expected[before]);
  MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, comm);
  CHECK(memcmp(all, expected, count * sizeof(int)) == 0);
  MPI_Comm_free(&comm);
  free(all);
}

static int scrambled(int member) {
  return member * member * 7 % 5;
}

static void a_split_orders_by_key_and_then_by_rank(void) {
  int *expected = counting_from(0, size), count = 0;
  MPI_Comm part;
  MPI_Comm_split(WORLD, rank % 2, -rank, &part);
  for (int member = size - 1; member >= 0; member--) {
    if (member % 2 == rank % 2) expected[count++] = member;
  }
  check_members(part, count, expected);

  MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : rank % 3 == 0, scrambled(rank), &part);
  count = 0;
  for (int key = 0; key < 5; key++) {
    for (int member = 0; member < size; member++) {
      if (member != 1 && (member % 3 == 0) == (rank % 3 == 0) && scrambled(member) == key)
        expected[count++] = member;
    }
  }
  CHECK((part == MPI_COMM_NULL) == (rank == 1));
  if (rank != 1) check_members(part, count, expected);
  free(expected);
}

static int copies_alive;

static int copy_attribute(MPI_Comm comm, int key, void* state, void* value, void* copy, int* keep) {
  copies_alive++;
  return MPI_COMM_DUP_FN(comm, key, state, value, copy, keep);
}

static int delete_attribute(MPI_Comm comm, int key, void* value, void* state) {
  copies_alive -= comm != MPI_COMM_NULL && key != MPI_KEYVAL_INVALID && value == state;
  return MPI_SUCCESS;
}

static void a_duplicate_has_its_own_messages_and_copies_of_attributes(void) {
  MPI_Comm copy;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  int key, found, relation, heard, *value;
  MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &size);
  MPI_Comm_set_attr(WORLD, key, &size);
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_get_attr(copy, key, &value, &found);
  MPI_Comm_compare(WORLD, copy, &relation);
  CHECK(found && value == &size && copies_alive == 1 && relation == MPI_CONGRUENT);
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found);
  CHECK(found && *value >= 32767);

  MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, *value, copy, &requests[0]);
  MPI_Isend(&size, 1, MPI_INT, next, *value, WORLD, &requests[1]);
  MPI_Send(&rank, 1, MPI_INT, next, *value, copy);
  MPI_Comm_free(&copy);
  MPI_Recv(&found, 1, MPI_INT, previous, *value, WORLD, statuses);
  MPI_Waitall(2, requests, statuses);
  CHECK(heard == previous && statuses[0].MPI_SOURCE == previous && copies_alive == 0);
  MPI_Comm_delete_attr(WORLD, key);
  MPI_Comm_free_keyval(&key);
}

static void groups_combine_as_sets_and_make_communicators(void) {
  if (size < 5) return;
  MPI_Group world, some, evens, made;
  MPI_Comm comm;
  int relation, translated[2];
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 3, (int[]){4, 0, 3}, &some);
  MPI_Group_range_incl(world, 1, (int[][3]){{4, 0, -2}}, &evens);
  MPI_Group_translate_ranks(some, 2, (int[]){1, 2}, evens, translated);
  CHECK(translated[0] == 2 && translated[1] == MPI_UNDEFINED);

  MPI_Group_union(some, evens, &made);
  MPI_Comm_create(WORLD, made, &comm);
  CHECK((comm == MPI_COMM_NULL) == (rank == 1 || rank > 4));
  if (comm != MPI_COMM_NULL) check_members(comm, 4, (int[]){4, 0, 3, 2});
  MPI_Group_free(&made);
  MPI_Group_intersection(some, evens, &made);
  if (rank == 0 || rank == 4) {
    MPI_Comm_create_group(WORLD, made, 9, &comm);
    check_members(comm, 2, (int[]){4, 0});
  }
  MPI_Group_free(&made);
  MPI_Group_excl(some, 3, (int[]){2, 0, 1}, &made);
  MPI_Group_compare(made, MPI_GROUP_EMPTY, &relation);
  CHECK(relation == MPI_IDENT);
  MPI_Group_free(&made), MPI_Group_free(&some), MPI_Group_free(&evens), MPI_Group_free(&world);
}

static void an_intercommunicator_addresses_the_other_side(void) {
  if (size < 5) return;
  const int is_low = rank == 0 || rank == 1 || rank == 3;
  int others, heard, *expected = counting_from(0, size);
  MPI_Comm side, bridge, copy, merged;
  MPI_Comm_split(WORLD, is_low, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, is_low ? 2 : 0, 5, &bridge);
  MPI_Comm_dup(bridge, &copy);
  MPI_Comm_remote_size(copy, &others);
  CHECK(others == (is_low ? size - 3 : 3));
  if (rank_in(copy) == 1) {
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, 1, 0, &heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &status);
    CHECK(heard == (is_low ? 4 : 1) && status.MPI_SOURCE == 1);
  }
  MPI_Barrier(copy);
  MPI_Intercomm_merge(copy, !is_low, &merged);
  expected[2] = 3, expected[3] = 2;
  check_members(merged, size, expected);
  MPI_Comm_free(&copy), MPI_Comm_free(&bridge), MPI_Comm_free(&side);
  free(expected);
}

static int balances(int ranks, int* extents, int first, int second, int third) {
  MPI_Dims_create(ranks, 3, extents);
  return extents[0] == first && extents[1] == second && extents[2] == third;
}

static void grids_are_balanced_and_wrap_only_where_asked(void) {
  CHECK(balances(512, (int[3]){0}, 8, 8, 8) && balances(72, (int[3]){0}, 6, 4, 3));
  CHECK(balances(7, (int[3]){0}, 7, 1, 1) && balances(72, (int[]){0, 2, 0}, 6, 2, 6));
  CHECK(balances(65536, (int[3]){0}, 64, 32, 32) && balances(1, (int[3]){0}, 1, 1, 1));
  if (size < 8) return;
  MPI_Comm grid, plane;
  int place[3], from, to;
  MPI_Cart_create(WORLD, 3, (int[]){2, 2, 2}, (int[]){1, 0, 0}, 0, &grid);
  CHECK((grid == MPI_COMM_NULL) == (rank >= 8));
  if (rank >= 8) return;
  MPI_Cart_coords(grid, rank, 3, place);
  CHECK(place[0] == rank / 4 && place[1] == rank / 2 % 2 && place[2] == rank % 2);
  MPI_Cart_shift(grid, 0, -3, &from, &to);
  CHECK(from == (rank ^ 4) && to == (rank ^ 4));
  MPI_Cart_shift(grid, 2, 1, &from, &to);
  CHECK(place[2] ? from == rank - 1 && to == MPI_PROC_NULL
                 : from == MPI_PROC_NULL && to == rank + 1);
  MPI_Cart_sub(grid, (int[]){1, 0, 1}, &plane);
  MPI_Cart_rank(plane, (int[]){-1, 1}, &to);
  CHECK(to == 3);
  const int first = rank & 2;
  check_members(plane, 4, (int[]){first, first + 1, first + 4, first + 5});
  MPI_Comm_free(&grid);
}

static void info_objects_keep_their_latest_values(void) {
  MPI_Info info;
  char text[MPI_MAX_INFO_KEY + 1];
  int found, keys;
  MPI_Info_create(&info);
  MPI_Info_set(info, "colour", "red");
  MPI_Info_set(info, "colour", "green");
  MPI_Info_get(info, "colour", 9, text, &found);
  MPI_Info_get_nkeys(info, &keys);
  CHECK(found && keys == 1 && strcmp(text, "green") == 0);
  MPI_Info_free(&info);
}

int main(void) {
  void (*const cases[])(void) = {a_split_orders_by_key_and_then_by_rank,
                                 a_duplicate_has_its_own_messages_and_copies_of_attributes,
                                 groups_combine_as_sets_and_make_communicators,
                                 an_intercommunicator_addresses_the_other_side,
                                 grids_are_balanced_and_wrap_only_where_asked,
                                 info_objects_keep_their_latest_values,
                                 NULL};
  return run_cases(cases);
}
