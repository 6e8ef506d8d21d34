// What the bindings share. They follow gfortran: a name is in lower case with one underscore after
// it, .true. is 1, and the lengths of strings come after all other arguments.
#pragma once

#include <mpi_hooks.h>
#include <stddef.h>

// Defines pmpi_NAME, with mpi_NAME as a second name that a program may take over.
#define TWINS(result, name, parameters)                                            \
  __attribute__((weak, alias("pmpi_" #name "_"))) result mpi_##name##_ parameters; \
  result pmpi_##name##_ parameters

// The same, under the names of mpi_f08 too.
#define FUNCTION(result, name, parameters)                                             \
  __attribute__((weak, alias("pmpi_" #name "_"))) result mpi_##name##_f08_ parameters; \
  __attribute__((alias("pmpi_" #name "_"))) result pmpi_##name##_f08_ parameters;      \
  TWINS(result, name, parameters)

// The generator leaves out whatever a source file here defines with one of these.
#define SUBROUTINE(name, parameters) FUNCTION(void, name, parameters)
#define SINGLE_SUBROUTINE(name, parameters) TWINS(void, name, parameters)

// The common blocks of MPI_BOTTOM and its like.
#pragma GCC visibility push(default)
extern MPI_Fint pollabbottom_, pollabinplace_, pollabunweighted_, pollabweightsempty_;
extern MPI_F08_status pollabstatusignore_, pollabstatusesignore_;
#pragma GCC visibility pop

static inline void* c_buffer(void* buffer) {
  return buffer == &pollabinplace_ ? MPI_IN_PLACE : buffer == &pollabbottom_ ? MPI_BOTTOM : buffer;
}

static inline MPI_Status* c_status(void* status) {
  const int is_ignored = status == &pollabstatusignore_ || status == &pollabstatusesignore_;
  return is_ignored ? MPI_STATUS_IGNORE : status;
}

static inline int* c_weights(void* weights) {
  if (weights == &pollabunweighted_) return MPI_UNWEIGHTED;
  return weights == &pollabweightsempty_ ? MPI_WEIGHTS_EMPTY : weights;
}

// In mpi_f08, the program may leave ierror out.
static inline int give_code(MPI_Fint* ierror, int code) {
  if (ierror != NULL) *ierror = code;
  return code;
}

// Drops the blanks at the end, and at the start unless `keeps_start`.
void text_from_fortran(const char* padded, size_t length, int keeps_start, char* text);
void text_to_fortran(const char* text, char* padded, size_t length);

// Declares NAME_text, from the arguments NAME and NAME_length.
#define TEXT_FROM_FORTRAN(name, keeps_start) \
  char name##_text[name##_length + 1];       \
  text_from_fortran(name, name##_length, keeps_start, name##_text)
