/* File I/O, in the current folder. It leaves nothing behind. */
#include "check.h"

#define SCRATCH (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)

static MPI_File open_file(int mode) {
  MPI_File file;
  CHECK(MPI_File_open(WORLD, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  return file;
}

static void settle(MPI_File file) {
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
}

/* What the C library finds in the file, from a byte on. */
static int holds_counting(long offset, int count) {
  int* values = counting_from(-1000, count + 1);
  FILE* file = fopen("data", "rb");
  fseek(file, offset, SEEK_SET);
  const int holds =
      (int)fread(values, sizeof(int), count + 1, file) == count && counts_from(values, 0, count);
  fclose(file), free(values);
  return holds;
}

/* After 12 bytes, the ranks have one int each in turn. */
static void interleave(MPI_File file) {
  MPI_Datatype tile;
  const int one = 1;
  MPI_Type_create_subarray(1, &size, &one, &rank, MPI_ORDER_C, MPI_INT, &tile);
  MPI_Type_commit(&tile);
  MPI_File_set_view(file, 12, MPI_INT, tile, "native", MPI_INFO_NULL);
  MPI_Type_free(&tile);
}

static void every_way_to_write_and_read_through_a_view(void) {
  MPI_File file = open_file(SCRATCH);
  MPI_Request r[4];
  MPI_Status status, statuses[4];
  MPI_Offset offset;
  int out[20], in[21] = {0};
  for (int i = 0; i < 20; i++) out[i] = i * size + rank;
  interleave(file);
  MPI_File_write(file, out, 2, MPI_INT, &status);
  MPI_File_write_all(file, out + 2, 2, MPI_INT, &status);
  MPI_File_iwrite(file, out + 4, 2, MPI_INT, &r[0]);
  MPI_File_iwrite_all(file, out + 6, 2, MPI_INT, &r[1]);
  MPI_File_iwrite_at(file, 10, out + 10, 2, MPI_INT, &r[2]);
  MPI_File_iwrite_at_all(file, 12, out + 12, 2, MPI_INT, &r[3]);
  MPI_Waitall(4, r, statuses);
  MPI_File_write_all_begin(file, out + 8, 2, MPI_INT);
  MPI_File_write_all_end(file, out + 8, &status);
  MPI_File_write_at(file, 14, out + 14, 2, MPI_INT, &status);
  MPI_File_write_at_all(file, 16, out + 16, 2, MPI_INT, &status);
  MPI_File_write_at_all_begin(file, 18, out + 18, 2, MPI_INT);
  MPI_File_write_at_all_end(file, out + 18, &status);
  settle(file);
  CHECK(holds_counting(12, 20 * size));
  CHECK(count_of(&status, MPI_INT) == 2 && count_of(&statuses[3], MPI_INT) == 2);

  MPI_File_seek(file, -20, MPI_SEEK_END);
  MPI_File_read(file, in, 2, MPI_INT, &status);
  MPI_File_read_all(file, in + 2, 2, MPI_INT, &status);
  MPI_File_iread(file, in + 4, 2, MPI_INT, &r[0]);
  MPI_File_iread_all(file, in + 6, 2, MPI_INT, &r[1]);
  MPI_File_iread_at(file, 10, in + 10, 2, MPI_INT, &r[2]);
  MPI_File_iread_at_all(file, 12, in + 12, 2, MPI_INT, &r[3]);
  MPI_Waitall(4, r, statuses);
  MPI_File_read_all_begin(file, in + 8, 2, MPI_INT);
  MPI_File_read_all_end(file, in + 8, &status);
  MPI_File_read_at_all(file, 14, in + 14, 2, MPI_INT, &status);
  MPI_File_read_at_all_begin(file, 16, in + 16, 2, MPI_INT);
  MPI_File_read_at_all_end(file, in + 16, &status);
  MPI_File_read_at(file, 18, in + 18, 3, MPI_INT, &status);
  CHECK(!memcmp(in, out, sizeof out) && count_of(&status, MPI_INT) == 2);
  MPI_File_get_position(file, &offset);
  CHECK(offset == 10);
  MPI_File_get_byte_offset(file, 3, &offset);
  CHECK(offset == 12 + 4 * (3 * size + rank));

  MPI_Datatype element, tile;
  MPI_Aint extent;
  char representation[MPI_MAX_DATAREP_STRING];
  MPI_File_get_view(file, &offset, &element, &tile, representation);
  MPI_File_get_type_extent(file, tile, &extent);
  CHECK(offset == 12 && element == MPI_INT && extent == 4 * size &&
        !strcmp(representation, "native"));
  MPI_File_close(&file);
  CHECK(file == MPI_FILE_NULL);
}

static void the_shared_pointer_gives_each_access_its_own_place(void) {
  MPI_File file = open_file(SCRATCH);
  MPI_Request request;
  MPI_Offset offset;
  int out[] = {rank, size + rank, 1000 + rank, 2000 + rank}, in[4], sum;
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_ordered(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write_ordered_begin(file, out + 1, 1, MPI_INT);
  MPI_File_write_ordered_end(file, out + 1, MPI_STATUS_IGNORE);
  settle(file);
  CHECK(holds_counting(0, 2 * size));
  MPI_Barrier(WORLD);
  MPI_File_write_shared(file, out + 2, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_iwrite_shared(file, out + 3, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  settle(file);
  MPI_File_get_position_shared(file, &offset);
  CHECK(offset == 4 * size);

  MPI_File_seek_shared(file, -4 * size, MPI_SEEK_CUR);
  MPI_File_read_ordered(file, in, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_ordered_begin(file, in + 1, 1, MPI_INT);
  MPI_File_read_ordered_end(file, in + 1, MPI_STATUS_IGNORE);
  MPI_File_read_shared(file, in + 2, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_iread_shared(file, in + 3, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  in[2] += in[3];
  MPI_Allreduce(&in[2], &sum, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(in[0] == out[0] && in[1] == out[1] && sum == size * (3000 + size - 1));
  MPI_File_close(&file);
}

static void data_with_gaps_is_stored_in_external32(void) {
  MPI_File file = open_file(SCRATCH);
  MPI_Datatype ends;
  short out[] = {0x0102, 7, 0x0304}, in[] = {0, 9, 0};
  char stored[4];
  int atomic = 0;
  MPI_Type_vector(2, 1, 2, MPI_SHORT, &ends);
  MPI_Type_commit(&ends);
  MPI_File_set_atomicity(file, 1);
  MPI_File_get_atomicity(file, &atomic);
  MPI_File_set_view(file, 4 * rank, MPI_SHORT, MPI_SHORT, "external32", MPI_INFO_NULL);
  MPI_File_write_at(file, 0, out, 1, ends, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 0, in, 1, ends, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  MPI_File_read_at(file, 4 * next, stored, 4, MPI_BYTE, MPI_STATUS_IGNORE);
  CHECK(atomic && in[0] == out[0] && in[1] == 9 && in[2] == out[2] &&
        !memcmp(stored, "\1\2\3\4", 4));
  MPI_File_close(&file);
}

static void external32_shortens_longs_and_the_view_with_them(void) {
  MPI_File file = open_file(SCRATCH);
  MPI_Datatype tile;
  MPI_Status status;
  MPI_Offset position, bytes;
  const int one = 1;
  long out[] = {-2, rank}, in[] = {0, 0, 7};
  MPI_Type_create_subarray(1, &size, &one, &rank, MPI_ORDER_C, MPI_LONG, &tile);
  MPI_Type_commit(&tile);
  MPI_File_set_view(file, 0, MPI_LONG, tile, "external32", MPI_INFO_NULL);
  MPI_File_write(file, out, 2, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_get_position(file, &position);
  settle(file);
  MPI_File_get_size(file, &bytes);
  MPI_File_read_at(file, 0, in, 3, MPI_LONG, &status);
  CHECK(position == 2 && bytes == 8 * size && count_of(&status, MPI_LONG) == 2);
  CHECK(in[0] == -2 && in[1] == rank && in[2] == 7);
  MPI_File_close(&file);
}

/* An int is stored as a digit and a comma. */
static int digit_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  *extent = type == MPI_INT && state == &rank ? 2 : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

static int write_digits(void* data, MPI_Datatype type, int count, void* stored, MPI_Offset position,
                        void* state) {
  (void)type, (void)state;
  for (int i = 0; i < count; i++) {
    const int value = ((int*)data)[position + i];
    if (value > 9) return MPI_ERR_OTHER;
    memcpy((char*)stored + 2 * i, (char[]){(char)('0' + value), ','}, 2);
  }
  return MPI_SUCCESS;
}

static int read_digits(void* data, MPI_Datatype type, int count, void* stored, MPI_Offset position,
                       void* state) {
  (void)type, (void)state;
  for (int i = 0; i < count; i++) ((int*)data)[position + i] = ((char*)stored)[2 * i] - '0';
  return MPI_SUCCESS;
}

static void a_program_has_a_representation_of_its_own(void) {
  MPI_File file = open_file(SCRATCH);
  MPI_Datatype ends, types[5], pair;
  MPI_Aint extents[5];
  int out[] = {4, 2, 10}, in[] = {0, 0};
  char text[6];
  MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, &rank);
  CHECK_ERROR(MPI_Register_datarep("digits", NULL, NULL, digit_extent, NULL), MPI_ERR_DUP_DATAREP);
  MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&ends), MPI_Type_commit(&pair);
  MPI_File_set_view(file, 6 * rank, MPI_INT, ends, "digits", MPI_INFO_NULL);
  MPI_File_write_at(file, 0, out, 1, pair, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 0, in, 2, MPI_INT, MPI_STATUS_IGNORE);

  /* Displacements in items shrink, and those in bytes stay. */
  MPI_Type_indexed(2, (int[]){1, 2}, (int[]){0, 3}, MPI_INT, &types[0]);
  MPI_Type_create_indexed_block(2, 1, (int[]){0, 2}, ends, &types[1]);
  MPI_Type_create_hvector(2, 1, 21, MPI_INT, &types[2]);
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 9}, (MPI_Datatype[]){MPI_INT, ends},
                         &types[3]);
  MPI_Type_create_darray(2, 1, 1, (int[]){8}, (int[]){MPI_DISTRIBUTE_BLOCK},
                         (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2}, MPI_ORDER_C, MPI_INT,
                         &types[4]);
  for (int i = 0; i < 5; i++) MPI_File_get_type_extent(file, types[i], &extents[i]);
  CHECK(!memcmp(extents, (MPI_Aint[]){10, 18, 23, 15, 16}, sizeof extents));

  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_File_write(file, out, 3, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
  CHECK_ERROR(MPI_File_write(file, out, 1, MPI_FLOAT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  MPI_File_read_at(file, 6 * next, text, 6, MPI_BYTE, MPI_STATUS_IGNORE);
  CHECK(in[0] == 4 && in[1] == 2 &&
        !memcmp(text,
                "4,\0\0"
                "2,",
                6));
  MPI_File_close(&file);
}

static void a_file_is_sized_appended_to_and_deleted(void) {
  MPI_File file = open_file(MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY);
  MPI_Offset bytes[3];
  MPI_Group group;
  MPI_Info info;
  int mode, members, hints;
  MPI_File_preallocate(file, 100);
  MPI_File_get_size(file, &bytes[0]);
  MPI_File_set_size(file, 40);
  MPI_File_get_group(file, &group);
  MPI_Group_size(group, &members);
  MPI_File_get_info(file, &info);
  CHECK(MPI_Info_get_nkeys(info, &hints) == MPI_SUCCESS &&
        MPI_File_set_info(file, info) == MPI_SUCCESS);
  MPI_File_close(&file);
  file = open_file(MPI_MODE_WRONLY | MPI_MODE_APPEND);
  MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &mode);
  MPI_File_get_position(file, &bytes[1]);
  MPI_File_get_position_shared(file, &bytes[2]);
  CHECK(bytes[0] == 100 && bytes[1] == 40 && bytes[2] == 40 && members == size);
  CHECK(mode == (MPI_MODE_WRONLY | MPI_MODE_APPEND));
  MPI_File_close(&file);
  CHECK_ERROR(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR,
                            MPI_INFO_NULL, &file),
              MPI_ERR_FILE_EXISTS);
  if (rank == 0) CHECK(MPI_File_delete("data", MPI_INFO_NULL) == MPI_SUCCESS);
  CHECK_ERROR(MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
              MPI_ERR_NO_SUCH_FILE);
}

static MPI_File blamed;
static int last_code;

static void remember_error(MPI_File* file, int* code, ...) {
  blamed = *file;
  last_code = *code;
}

static void errors_go_to_the_files_own_handler(void) {
  MPI_File file;
  MPI_Errhandler made, got;
  int value = 0;
  CHECK_ERROR(MPI_File_open(WORLD, "data", MPI_MODE_CREATE, MPI_INFO_NULL, &file), MPI_ERR_AMODE);
  file = open_file(MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_create_errhandler(remember_error, &made);
  MPI_File_set_errhandler(file, made);
  MPI_File_get_errhandler(file, &got);
  CHECK_ERROR(MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
  CHECK(got == made && blamed == file && class_of(last_code) == MPI_ERR_ACCESS);
  CHECK_ERROR(MPI_File_write_at(file, -1, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
  CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL),
              MPI_ERR_UNSUPPORTED_DATAREP);
  CHECK(MPI_File_call_errhandler(file, MPI_ERR_IO) == MPI_SUCCESS && last_code == MPI_ERR_IO);
  MPI_File_close(&file);
}

int main(void) {
  void (*const cases[])(void) = {every_way_to_write_and_read_through_a_view,
                                 the_shared_pointer_gives_each_access_its_own_place,
                                 data_with_gaps_is_stored_in_external32,
                                 external32_shortens_longs_and_the_view_with_them,
                                 a_program_has_a_representation_of_its_own,
                                 a_file_is_sized_appended_to_and_deleted,
                                 errors_go_to_the_files_own_handler,
                                 NULL};
  return run_cases(cases);
}
