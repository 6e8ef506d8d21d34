#include <stddef.h>

#include "check.h"

/* Checks which of the ints 0, 1, 2, ... a type picks, and its extent in ints. Frees the type. */
static void check_picks(MPI_Datatype type, int items, int extent, int count, const int* expected) {
  int *all = counting_from(-64, 128), picked[16];
  MPI_Aint lower, bytes;
  MPI_Status status;
  MPI_Type_commit(&type);
  MPI_Type_get_extent(type, &lower, &bytes);
  CHECK(bytes == extent * (MPI_Aint)sizeof(int));
  MPI_Sendrecv(all + 64, items, type, next, 0, picked, 16, MPI_INT, previous, 0, WORLD, &status);
  CHECK(count_of(&status, MPI_INT) == count && memcmp(picked, expected, count * sizeof(int)) == 0);
  MPI_Type_free(&type);
  free(all);
}

static void each_constructor_picks_the_right_elements(void) {
  MPI_Datatype type, inner;
  MPI_Type_vector(2, 2, 3, MPI_INT, &type);
  check_picks(type, 2, 5, 8, (int[]){0, 1, 3, 4, 5, 6, 8, 9});
  MPI_Type_create_hvector(3, 1, -8, MPI_INT, &type);
  check_picks(type, 1, 5, 3, (int[]){0, -2, -4});
  MPI_Type_indexed(3, (int[]){1, 0, 2}, (int[]){4, 20, 1}, MPI_INT, &type);
  check_picks(type, 1, 4, 3, (int[]){4, 1, 2});
  MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){8, 12}, MPI_INT, &type);
  check_picks(type, 2, 2, 4, (int[]){2, 3, 4, 5});
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT,
                           &type);
  check_picks(type, 1, 12, 4, (int[]){5, 6, 9, 10});
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_FORTRAN,
                           MPI_INT, &type);
  check_picks(type, 1, 12, 4, (int[]){4, 5, 7, 8});
  MPI_Type_create_resized(MPI_INT, -4, 12, &inner);
  MPI_Type_contiguous(2, inner, &type);
  MPI_Type_free(&inner);
  check_picks(type, 2, 6, 4, (int[]){0, 3, 6, 9});
  MPI_Type_contiguous(0, MPI_INT, &type);
  check_picks(type, 3, 0, 0, (int[]){0});
}

static void a_short_message_fills_only_the_start_of_a_freed_type(void) {
  int in[6] = {-1, -1, -1, -1, -1, -1}, elements;
  MPI_Datatype type, copy;
  MPI_Request request;
  MPI_Status status;
  MPI_Type_vector(3, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Type_dup(type, &copy);
  MPI_Irecv(in, 1, type, previous, 0, WORLD, &request);
  MPI_Type_free(&type);
  MPI_Send((int[]){7, 8}, 2, MPI_INT, next, 0, WORLD);
  MPI_Wait(&request, &status);
  MPI_Get_elements(&status, copy, &elements);
  CHECK(memcmp(in, (int[]){7, -1, 8, -1, -1, -1}, sizeof in) == 0);
  CHECK(elements == 2 && count_of(&status, copy) == MPI_UNDEFINED);

  MPI_Irecv(in + 1, 1, copy, previous, 1, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Send((int[]){1, 2, 3}, 3, MPI_INT, next, 1, WORLD);
  MPI_Sendrecv(NULL, 0, MPI_INT, next, 2, NULL, 0, MPI_INT, previous, 2, WORLD, &status);
  CHECK(memcmp(in, (int[]){7, 1, 8, 2, -1, 3}, sizeof in) == 0);
  MPI_Type_free(&copy);
}

static void structures_are_padded_and_can_be_packed(void) {
  struct Particle {
    double mass;
    char kind;
  } out[2] = {{1.5, 'a'}, {2.5, 'b'}}, in[2] = {{0}};
  MPI_Datatype type;
  MPI_Aint lower, extent;
  char packed[64];
  int written = 0, read = 0, bytes;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct Particle, kind)},
                         (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  MPI_Type_commit(&type);
  MPI_Type_size(type, &bytes);
  MPI_Type_get_extent(type, &lower, &extent);
  CHECK(bytes == 9 && extent == sizeof(struct Particle));
  MPI_Pack(out, 2, type, packed, sizeof packed, &written, WORLD);
  MPI_Unpack(packed, written, &read, in, 2, type, WORLD);
  CHECK(read == written && in[1].mass == 2.5 && in[1].kind == 'b');
  MPI_Type_free(&type);
}

static void absolute_addresses_work_from_the_bottom(void) {
  int one = rank, other = rank + 100;
  MPI_Aint addresses[2];
  MPI_Datatype type;
  MPI_Get_address(&one, &addresses[0]);
  MPI_Get_address(&other, &addresses[1]);
  MPI_Type_create_hindexed(2, (int[]){1, 1}, addresses, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, size - 1, WORLD);
  CHECK(one == size - 1 && other == size + 99);
  MPI_Type_free(&type);
}

static void types_have_names_and_need_committing(void) {
  char name[MPI_MAX_OBJECT_NAME];
  int length, values[2];
  MPI_Datatype type;
  MPI_Type_get_name(MPI_DOUBLE_INT, name, &length);
  CHECK(strcmp(name, "MPI_DOUBLE_INT") == 0);
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_set_name(type, "pair");
  MPI_Type_get_name(type, name, &length);
  CHECK(strcmp(name, "pair") == 0 && length == 4);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Recv(values, 1, type, previous, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
  MPI_Type_free(&type);
}

int main(void) {
  void (*const cases[])(void) = {each_constructor_picks_the_right_elements,
                                 a_short_message_fills_only_the_start_of_a_freed_type,
                                 structures_are_padded_and_can_be_packed,
                                 absolute_addresses_work_from_the_bottom,
                                 types_have_names_and_need_committing,
                                 NULL};
  return run_cases(cases);
}
