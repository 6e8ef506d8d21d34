// The bindings that do more than pass their arguments on.
#include <string.h>

#include "binding.h"

// A linker objects if a common block asks for more alignment than its definition has.
#define COMMON_BLOCK __attribute__((aligned(64)))
COMMON_BLOCK MPI_Fint pollabbottom_, pollabinplace_, pollabunweighted_, pollabweightsempty_;
COMMON_BLOCK MPI_F08_status pollabstatusignore_, pollabstatusesignore_;

__attribute__((constructor)) static void tell_c_what_is_ignored(void) {
  MPI_F08_STATUS_IGNORE = &pollabstatusignore_;
  MPI_F08_STATUSES_IGNORE = &pollabstatusesignore_;
  MPI_F_STATUS_IGNORE = (MPI_Fint*)MPI_F08_STATUS_IGNORE;
  MPI_F_STATUSES_IGNORE = (MPI_Fint*)MPI_F08_STATUSES_IGNORE;
}

void text_from_fortran(const char* padded, size_t length, int keeps_start, char* text) {
  while (length > 0 && padded[length - 1] == ' ') length--;
  for (; !keeps_start && length > 0 && *padded == ' '; length--) padded++;
  memcpy(text, padded, length);
  text[length] = '\0';
}

void text_to_fortran(const char* text, char* padded, size_t length) {
  memset(padded, ' ', length);
  memcpy(padded, text, strnlen(text, length));
}

SUBROUTINE(init, (MPI_Fint* ierror)) {
  give_code(ierror, MPI_Init(NULL, NULL));
}

SUBROUTINE(init_thread, (int* required, int* provided, MPI_Fint* ierror)) {
  give_code(ierror, MPI_Init_thread(NULL, NULL, *required, provided));
}

// Fortran's form has no place for the name of a phase.
SUBROUTINE(pcontrol, (int* level)) {
  MPI_Pcontrol(*level, (const char*)NULL);
}

SUBROUTINE(f_sync_reg, (void* buffer)) {}

// Only mpi_f08 has room for the address.
SINGLE_SUBROUTINE(buffer_detach, (void* buffer, int* size, MPI_Fint* ierror)) {
  void* address;
  give_code(ierror, MPI_Buffer_detach(&address, size));
}

SINGLE_SUBROUTINE(buffer_detach_f08, (void** address, int* size, MPI_Fint* ierror)) {
  give_code(ierror, MPI_Buffer_detach(address, size));
}

static void count_from_one(int* indices, int count) {
  for (int i = 0; i < count; i++) {
    if (indices[i] != MPI_UNDEFINED) indices[i]++;
  }
}

SUBROUTINE(waitany, (int* count, MPI_Request* requests, int* index, void* status, MPI_Fint* ierror)) {
  *index = MPI_UNDEFINED;
  give_code(ierror, MPI_Waitany(*count, requests, index, c_status(status)));
  count_from_one(index, 1);
}

SUBROUTINE(testany, (int* count, MPI_Request* requests, int* index, int* flag, void* status,
                     MPI_Fint* ierror)) {
  *index = MPI_UNDEFINED;
  give_code(ierror, MPI_Testany(*count, requests, index, flag, c_status(status)));
  count_from_one(index, 1);
}

SUBROUTINE(waitsome, (int* count, MPI_Request* requests, int* done, int* indices, void* statuses,
                      MPI_Fint* ierror)) {
  *done = 0;
  give_code(ierror, MPI_Waitsome(*count, requests, done, indices, c_status(statuses)));
  count_from_one(indices, *done);
}

SUBROUTINE(testsome, (int* count, MPI_Request* requests, int* done, int* indices, void* statuses,
                      MPI_Fint* ierror)) {
  *done = 0;
  give_code(ierror, MPI_Testsome(*count, requests, done, indices, c_status(statuses)));
  count_from_one(indices, *done);
}

SUBROUTINE(grequest_start, (MPI_Grequest_query_function* query, MPI_Grequest_free_function* release,
                            MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request,
                            MPI_Fint* ierror)) {
  if (give_code(ierror, MPI_Grequest_start(query, release, cancel, state, request)) == MPI_SUCCESS)
    MPII_Grequest_set_lang_f77(*request);
}

// These two leave the value alone if there is none.

SUBROUTINE(info_get, (MPI_Info* info, char* key, int* capacity, char* value, int* flag,
                      MPI_Fint* ierror, size_t key_length, size_t value_length)) {
  TEXT_FROM_FORTRAN(key, 0);
  char text[MPI_MAX_INFO_VAL + 1];
  if (give_code(ierror, MPI_Info_get(*info, key_text, *capacity, text, flag)) == MPI_SUCCESS &&
      *flag)
    text_to_fortran(text, value, value_length);
}

SUBROUTINE(info_get_string, (MPI_Info* info, char* key, int* capacity, char* value, int* flag,
                             MPI_Fint* ierror, size_t key_length, size_t value_length)) {
  TEXT_FROM_FORTRAN(key, 0);
  char text[MPI_MAX_INFO_VAL + 1];
  int terminated = *capacity + 1;
  const int code = MPI_Info_get_string(*info, key_text, &terminated, text, flag);
  if (give_code(ierror, code) != MPI_SUCCESS || !*flag) return;
  if (*capacity > 0) text_to_fortran(text, value, value_length);
  *capacity = terminated - 1;
}

SUBROUTINE(file_open, (MPI_Comm* comm, char* name, int* mode, MPI_Info* info, MPI_Fint* handle,
                       MPI_Fint* ierror, size_t name_length)) {
  TEXT_FROM_FORTRAN(name, 0);
  MPI_File file = MPI_FILE_NULL;
  give_code(ierror, MPI_File_open(*comm, name_text, *mode, *info, &file));
  *handle = MPI_File_c2f(file);
}

SUBROUTINE(file_close, (MPI_Fint* handle, MPI_Fint* ierror)) {
  MPI_File file = MPI_File_f2c(*handle);
  give_code(ierror, MPI_File_close(&file));
  *handle = MPI_File_c2f(file);
}
