/* What datatypes say of themselves, distributed arrays, Fortran's types and external32. */
#include "check.h"

/* Checks a type's call, whose last datatype is MPI_INT, and frees it. */
static void check_call(MPI_Datatype type, int combiner, const char* arguments) {
  int integers[16], counts[3], found;
  MPI_Aint addresses[4];
  MPI_Datatype types[4];
  char text[100] = "";
  MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &found);
  MPI_Type_get_contents(type, 16, 4, 4, integers, addresses, types);
  for (int i = 0; i < counts[0]; i++) sprintf(text + strlen(text), "%d ", integers[i]);
  for (int i = 0; i < counts[1]; i++) sprintf(text + strlen(text), "@%ld ", (long)addresses[i]);
  CHECK(found == combiner && !strcmp(text, arguments) && types[counts[2] - 1] == MPI_INT);
  MPI_Type_free(&type);
}

static void every_constructor_gives_its_arguments_back(void) {
  int lengths[] = {1, 2}, offsets[] = {3, 5}, sizes[] = {6, 7};
  MPI_Aint bytes[] = {8, 16};
  MPI_Datatype t, members[] = {MPI_DOUBLE, MPI_INT};
  MPI_Type_dup(MPI_INT, &t), check_call(t, MPI_COMBINER_DUP, "");
  MPI_Type_contiguous(3, MPI_INT, &t), check_call(t, MPI_COMBINER_CONTIGUOUS, "3 ");
  MPI_Type_vector(3, 2, 5, MPI_INT, &t), check_call(t, MPI_COMBINER_VECTOR, "3 2 5 ");
  MPI_Type_hvector(3, 2, 40, MPI_INT, &t), check_call(t, MPI_COMBINER_HVECTOR, "3 2 @40 ");
  MPI_Type_indexed(2, lengths, offsets, MPI_INT, &t);
  check_call(t, MPI_COMBINER_INDEXED, "2 1 2 3 5 ");
  MPI_Type_hindexed(2, lengths, bytes, MPI_INT, &t);
  check_call(t, MPI_COMBINER_HINDEXED, "2 1 2 @8 @16 ");
  MPI_Type_create_indexed_block(2, 1, offsets, MPI_INT, &t);
  check_call(t, MPI_COMBINER_INDEXED_BLOCK, "2 1 3 5 ");
  MPI_Type_create_hindexed_block(2, 1, bytes, MPI_INT, &t);
  check_call(t, MPI_COMBINER_HINDEXED_BLOCK, "2 1 @8 @16 ");
  MPI_Type_struct(2, lengths, bytes, members, &t);
  check_call(t, MPI_COMBINER_STRUCT, "2 1 2 @8 @16 ");
  MPI_Type_create_subarray(2, sizes, lengths, offsets, MPI_ORDER_C, MPI_INT, &t);
  check_call(t, MPI_COMBINER_SUBARRAY, "2 6 7 1 2 3 5 56 ");
  MPI_Type_create_resized(MPI_INT, -4, 12, &t), check_call(t, MPI_COMBINER_RESIZED, "@-4 @12 ");

  MPI_Datatype inner, outer;
  int count;
  MPI_Type_contiguous(3, MPI_INT, &inner);
  MPI_Type_contiguous(2, inner, &outer);
  MPI_Type_free(&inner);
  MPI_Type_get_contents(outer, 1, 0, 1, &count, NULL, &inner);
  check_call(inner, MPI_COMBINER_CONTIGUOUS, "3 ");
}

static void sizes_and_bounds_in_every_width(void) {
  MPI_Datatype inner, type;
  MPI_Aint lower, upper, extent, first, second;
  MPI_Count wide_lower, wide_extent, bytes;
  int offset = 2, packed, pair[2] = {0};
  MPI_Type_create_indexed_block(1, 3, &offset, MPI_INT, &inner);
  MPI_Type_create_resized(inner, -4, 40, &type);
  MPI_Type_lb(type, &lower), MPI_Type_ub(type, &upper), MPI_Type_extent(type, &extent);
  MPI_Type_get_extent_x(type, &wide_lower, &wide_extent);
  CHECK(lower == -4 && upper == 36 && extent == 40 && wide_lower == -4 && wide_extent == 40);
  MPI_Type_get_true_extent(type, &lower, &extent);
  MPI_Type_get_true_extent_x(type, &wide_lower, &wide_extent);
  CHECK(lower == 8 && extent == 12 && wide_lower == 8 && wide_extent == 12);
  MPI_Type_commit(&type);
  MPI_Type_size_x(type, &bytes), MPI_Pack_size(2, type, WORLD, &packed);
  MPI_Address(&pair[0], &first), MPI_Address(&pair[1], &second);
  CHECK(bytes == 12 && packed >= 24);
  CHECK(MPI_Aint_diff(second, first) == 4 && MPI_Aint_add(first, 4) == second);
}

/* Rows are dealt in pairs to 2 ranks, and columns in one block each to 3. */
static void a_distributed_array_has_each_element_once(void) {
  const int sizes[] = {7, 4}, grid[] = {2, 3}, lengths[] = {2, MPI_DISTRIBUTE_DFLT_DARG};
  const int ways[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  int* array = counting_from(0, 28);
  for (int order = MPI_ORDER_C; order <= MPI_ORDER_FORTRAN; order++) {
    for (int owner = 0; owner < 6; owner++) {
      MPI_Datatype type;
      MPI_Aint lower, extent;
      int packed[28], position = 0, count = 0;
      MPI_Type_create_darray(6, owner, 2, sizes, ways, lengths, grid, order, MPI_INT, &type);
      MPI_Type_commit(&type);
      MPI_Pack(array, 1, type, packed, sizeof packed, &position, WORLD);
      for (int i = 0; i < 28; i++) {
        const int row = order == MPI_ORDER_C ? i / 4 : i % 7;
        const int column = order == MPI_ORDER_C ? i % 4 : i / 7;
        if (row / 2 % 2 * 3 + column / 2 == owner) CHECK(packed[count++] == i);
      }
      MPI_Type_get_extent(type, &lower, &extent);
      CHECK(position == count * (int)sizeof(int) && lower == 0 && extent == 28 * sizeof(int));
    }
  }
  free(array);
}

static void fortran_types_reduce(void) {
  MPI_Datatype integer, real, again, complex, matched;
  MPI_Type_create_f90_integer(10, &integer);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &real);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  MPI_Type_create_f90_complex(6, 30, &complex);
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &matched);
  CHECK(real == again && matched == MPI_COMPLEX16);
  long long big = 1LL << 40;
  double half = 0.5, wide[2] = {1, 2}, best[2] = {rank, -rank};
  float narrow[2] = {1, 2};
  int least[2] = {-rank, rank};
  MPI_Allreduce(MPI_IN_PLACE, &big, 1, integer, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &half, 1, real, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, narrow, 1, complex, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, wide, 1, MPI_COMPLEX16, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, least, 1, MPI_2INTEGER, MPI_MINLOC, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, best, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, WORLD);
  CHECK(big == (long long)size << 40 && half == size / 2.0 && narrow[1] == 2 * size);
  CHECK(wide[1] == 2 * size && least[1] == size - 1 && best[1] == 1 - size);
}

static void external32_is_big_endian_with_fixed_sizes(void) {
  struct Mixed {
    long whole;
    float real;
    short pair[2];
    long double longest;
  } out = {-2, 1.0f, {1, 2}, 1.5L}, in = {0, 0, {0, 0}, 0};
  const int lengths[] = {1, 1, 2, 1};
  const MPI_Aint offsets[] = {0, offsetof(struct Mixed, real), offsetof(struct Mixed, pair),
                              offsetof(struct Mixed, longest)};
  const MPI_Datatype types[] = {MPI_LONG, MPI_FLOAT, MPI_SHORT, MPI_LONG_DOUBLE};
  const unsigned char expected[28] = {255, 255, 255, 254, 0x3f, 0x80, 0,   0,
                                      0,   1,   0,   2,   0x3f, 255,  0x80};
  unsigned char packed[28];
  MPI_Datatype type;
  MPI_Aint bytes, written = 0, read = 0;
  MPI_Type_create_struct(4, lengths, offsets, types, &type);
  MPI_Type_commit(&type);
  MPI_Pack_external_size("external32", 1, type, &bytes);
  MPI_Pack_external("external32", &out, 1, type, packed, sizeof packed, &written);
  MPI_Unpack_external("external32", packed, sizeof packed, &read, &in, 1, type);
  CHECK(bytes == 28 && written == 28 && read == 28 && !memcmp(packed, expected, 28));
  CHECK(in.whole == -2 && in.real == 1.0f && in.pair[1] == 2 && in.longest == 1.5L);
}

int main(void) {
  void (*const cases[])(void) = {
      every_constructor_gives_its_arguments_back, sizes_and_bounds_in_every_width,
      a_distributed_array_has_each_element_once,  fortran_types_reduce,
      external32_is_big_endian_with_fixed_sizes,  NULL};
  return run_cases(cases);
}
