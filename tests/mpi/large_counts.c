/* The forms with large counts whose lists or results differ from those of MPI 3.1. */
#include "large_counts.h"

#include "check.h"

enum { MOST_RANKS = 16 };
#define TOO_MANY ((MPI_Count)1 << 32)

static MPI_Count ones[MOST_RANKS], unreadable[MOST_RANKS];
static MPI_Aint places[MOST_RANKS], byte_places[MOST_RANKS];
static MPI_Datatype ints[MOST_RANKS];
static int out[MOST_RANKS], in[MOST_RANKS];
static MPI_Request request = MPI_REQUEST_NULL;

static void fill_lists(void) {
  for (int i = 0; i < MOST_RANKS; i++) {
    ones[i] = 1, unreadable[i] = TOO_MANY, ints[i] = MPI_INT, out[i] = i + rank;
    places[i] = i, byte_places[i] = i * (MPI_Aint)sizeof(int);
  }
}

/* Completes a call, checks what it has received, and clears that. */
static int received(int code, int first, int count) {
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  const int is_right = code == MPI_SUCCESS && counts_from(in, first, count) && in[count] == 0;
  memset(in, 0, sizeof in);
  return is_right;
}

static void only_the_roots_lists_are_read(void) {
  const MPI_Count* counts = rank == 0 ? ones : unreadable;
  const int gathered = rank == 0 ? size : 0;
  CHECK(
      received(MPI_Gatherv_c(out, 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD), 0, gathered));
  CHECK(received(MPI_Igatherv_c(out, 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD, &request),
                 0, gathered));
  CHECK(received(MPI_Scatterv_c(out, counts, places, MPI_INT, in, 1, MPI_INT, 0, WORLD), rank, 1));
  CHECK(received(MPI_Iscatterv_c(out, counts, places, MPI_INT, in, 1, MPI_INT, 0, WORLD, &request),
                 rank, 1));
}

static void lists_have_an_element_for_each_rank(void) {
  const int sum = size * rank + size * (size - 1) / 2;
  CHECK(received(MPI_Allgatherv_c(out, 1, MPI_INT, in, ones, places, MPI_INT, WORLD), 0, size));
  CHECK(received(MPI_Iallgatherv_c(out, 1, MPI_INT, in, ones, places, MPI_INT, WORLD, &request), 0,
                 size));
  CHECK(received(MPI_Alltoallv_c(out, ones, places, MPI_INT, in, ones, places, MPI_INT, WORLD),
                 rank, size));
  memcpy(in, out, (size_t)size * sizeof *in);
  CHECK(received(MPI_Ialltoallv_c(MPI_IN_PLACE, unreadable, unreadable, MPI_INT, in, ones, places,
                                  MPI_INT, WORLD, &request),
                 rank, size));
  CHECK(received(MPI_Alltoallw_c(out, ones, byte_places, ints, in, ones, byte_places, ints, WORLD),
                 rank, size));
  CHECK(received(
      MPI_Ialltoallw_c(out, ones, byte_places, ints, in, ones, byte_places, ints, WORLD, &request),
      rank, size));
  CHECK(received(MPI_Reduce_scatter_c(out, in, ones, MPI_INT, MPI_SUM, WORLD), sum, 1));
  CHECK(received(MPI_Ireduce_scatter_c(out, in, ones, MPI_INT, MPI_SUM, WORLD, &request), sum, 1));
}

/* Every rank sends to rank 0 alone, so the two degrees differ. */
static void lists_have_an_element_for_each_neighbour(void) {
  const int sources = rank == 0 ? size : 0, first = 0;
  const MPI_Count one[] = {1, TOO_MANY}, *counts = rank == 0 ? ones : unreadable;
  MPI_Comm star;
  MPI_Dist_graph_create_adjacent(WORLD, sources, out, MPI_UNWEIGHTED, 1, &first, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &star);
  CHECK(received(MPI_Neighbor_allgatherv_c(out, 1, MPI_INT, in, counts, places, MPI_INT, star), 0,
                 sources));
  CHECK(received(
      MPI_Ineighbor_allgatherv_c(out, 1, MPI_INT, in, counts, places, MPI_INT, star, &request), 0,
      sources));
  CHECK(received(
      MPI_Neighbor_alltoallv_c(out, one, places, MPI_INT, in, counts, places, MPI_INT, star), 0,
      sources));
  CHECK(received(MPI_Ineighbor_alltoallv_c(out, one, places, MPI_INT, in, counts, places, MPI_INT,
                                           star, &request),
                 0, sources));
  CHECK(received(
      MPI_Neighbor_alltoallw_c(out, one, byte_places, ints, in, counts, byte_places, ints, star), 0,
      sources));
  CHECK(received(MPI_Ineighbor_alltoallw_c(out, one, byte_places, ints, in, counts, byte_places,
                                           ints, star, &request),
                 0, sources));
  MPI_Comm_free(&star);
}

static void datatypes_take_lists(void) {
  const MPI_Count four = 4, two = 2, zero = 0;
  const int block = MPI_DISTRIBUTE_BLOCK, by_default = MPI_DISTRIBUTE_DFLT_DARG, halves = 2;
  MPI_Datatype pairs[6], part;
  MPI_Type_indexed_c(2, ones, places, MPI_INT, &pairs[0]);
  MPI_Type_create_hindexed_c(2, ones, byte_places, MPI_INT, &pairs[1]);
  MPI_Type_create_indexed_block_c(2, 1, places, MPI_INT, &pairs[2]);
  MPI_Type_create_struct_c(2, ones, byte_places, ints, &pairs[3]);
  MPI_Type_create_subarray_c(1, &four, &two, &zero, MPI_ORDER_C, MPI_INT, &pairs[4]);
  MPI_Type_create_darray_c(2, 0, 1, &four, &block, &by_default, &halves, MPI_ORDER_C, MPI_INT,
                           &pairs[5]);
  for (int i = 0; i < 6; i++) {
    MPI_Type_commit(&pairs[i]);
    CHECK(received(MPI_Allgather(out, 1, pairs[i], in, 2, MPI_INT, MPI_COMM_SELF), rank, 2));
  }
  MPI_Count integers, addresses, large_counts, types;
  int combiner, contents[5];
  MPI_Type_get_envelope_c(pairs[0], &integers, &addresses, &large_counts, &types, &combiner);
  CHECK(integers == 5 && addresses == 0 && large_counts == 0 && types == 1);
  MPI_Type_get_contents_c(pairs[0], 5, 0, 0, 1, contents, NULL, NULL, &part);
  CHECK(combiner == MPI_COMBINER_INDEXED && contents[0] == 2 && contents[4] == 1 &&
        part == MPI_INT);
}

static void results_may_exceed_an_int(void) {
  MPI_Datatype huge;
  MPI_Status status = {0};
  MPI_Count bytes, packed, count, elements;
  MPI_Type_contiguous(1 << 30, MPI_INT, &huge);
  MPI_Type_size_c(huge, &bytes);
  MPI_Pack_size_c(2, huge, WORLD, &packed);
  MPI_Status_set_elements_x(&status, MPI_BYTE, TOO_MANY);
  MPI_Get_count_c(&status, MPI_BYTE, &count);
  MPI_Get_elements_c(&status, MPI_BYTE, &elements);
  CHECK(bytes == TOO_MANY && packed == 2 * TOO_MANY && count == TOO_MANY && elements == TOO_MANY);
}

static void results_come_back_whole(void) {
  char packed[MPI_BSEND_OVERHEAD + 16];
  void* address;
  MPI_Count position = 4, bytes = -1;
  MPI_Pack_c(out, 2, MPI_INT, packed, sizeof packed, &position, WORLD);
  CHECK(position == 12);
  position = 4;
  CHECK(received(MPI_Unpack_c(packed, 12, &position, in, 2, MPI_INT, WORLD), rank, 2));
  MPI_Buffer_attach(packed, sizeof packed);
  MPI_Buffer_detach_c(&address, &bytes);
  CHECK(position == 12 && bytes == sizeof packed);

  MPI_Win window;
  MPI_Aint unit = -1;
  MPI_Win_allocate_shared(8, 4, MPI_INFO_NULL, MPI_COMM_SELF, &address, &window);
  MPI_Win_shared_query_c(window, 0, &bytes, &unit, &address);
  CHECK(bytes == 8 && unit == 4);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Put_c(out, TOO_MANY, MPI_INT, 0, 0, 1, MPI_INT, window), MPI_ERR_COUNT);
  MPI_Win_free(&window);
}

static void add_many(void* from, void* to, MPI_Count* count, MPI_Datatype* type) {
  CHECK(*count == 2 && *type == MPI_INT);
  for (MPI_Count i = 0; i < *count; i++) ((int*)to)[i] += ((int*)from)[i];
}

static void an_operation_is_given_a_large_count(void) {
  MPI_Op add;
  MPI_Op_create_c((MPI_User_function*)add_many, 1, &add);
  CHECK(received(MPI_Reduce_local(out, in, 2, MPI_INT, add), rank, 2));
}

static void a_count_beyond_an_int_is_refused_and_never_cut(void) {
  MPI_Comm own;
  MPI_File file;
  MPI_Comm_dup(MPI_COMM_SELF, &own);
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Send_c(out, TOO_MANY + 1, MPI_INT, 0, 0, own), MPI_ERR_COUNT);
  CHECK_ERROR(MPI_Allgatherv_c(out, 1, MPI_INT, in, ones, unreadable, MPI_INT, own), MPI_ERR_COUNT);
  MPI_File_open(WORLD, "large", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  CHECK_ERROR(MPI_File_write_c(file, out, TOO_MANY, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_COUNT);
  MPI_File_close(&file);
}

int main(void) {
  void (*const cases[])(void) = {fill_lists,
                                 only_the_roots_lists_are_read,
                                 lists_have_an_element_for_each_rank,
                                 lists_have_an_element_for_each_neighbour,
                                 datatypes_take_lists,
                                 results_may_exceed_an_int,
                                 results_come_back_whole,
                                 an_operation_is_given_a_large_count,
                                 a_count_beyond_an_int_is_refused_and_never_cut,
                                 NULL};
  return run_cases(cases);
}
