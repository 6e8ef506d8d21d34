/* What the test programs share. They use standard MPI alone. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CHECK_ERROR(call, expected) CHECK(class_of(call) == (expected))

/* Ints in a message that needs a rendezvous. */
enum { LONG_COUNT = 6000 };

static int rank, size, next, previous;

static inline void check(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: rank %d of %d: %s\n", file, line, rank, size, text);
  MPI_Abort(WORLD, 1);
}

static inline int class_of(int code) {
  int error_class;
  MPI_Error_class(code, &error_class);
  return error_class;
}

static inline int count_of(const MPI_Status* status, MPI_Datatype type) {
  int count;
  MPI_Get_count(status, type, &count);
  return count;
}

static inline int* counting_from(int first, int count) {
  int* values = (int*)malloc((size_t)count * sizeof *values + 1);
  for (int i = 0; i < count; i++) values[i] = first + i;
  return values;
}

static inline int counts_from(const int* values, int first, int count) {
  for (int i = 0; i < count; i++) {
    if (values[i] != first + i) return 0;
  }
  return 1;
}

/* Runs each case of a list that ends with NULL, and prints "passed". */
static inline int run_cases(void (*const* cases)(void)) {
  int is_initialized;
  MPI_Initialized(&is_initialized);
  if (!is_initialized) MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  for (; *cases != NULL; cases++) {
    (*cases)();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Barrier(WORLD);
  }
  MPI_Finalize();
  if (rank == 0) puts("passed");
  return 0;
}
