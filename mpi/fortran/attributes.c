// Attributes, whose values are numbers in Fortran, and whose callbacks are subroutines.
#include "binding.h"

// MPI-1's callbacks take plain integers. Those are the low halves of these, at the same addresses.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half has to come first");
typedef void CopySubroutine(int* handle, int* key, MPI_Aint* state, MPI_Aint* value, MPI_Aint* copy,
                            int* keep, int* code);
typedef void DeleteSubroutine(int* handle, int* key, MPI_Aint* value, MPI_Aint* state, int* code);
typedef void Untyped(void);

static int copy_address(MPI_Comm_copy_attr_function* function, int handle, int key, void* state,
                        int form, void* value, void** copy, int* keep) {
  MPI_Aint its_state = (MPI_Aint)state, its_value = (MPI_Aint)value, its_copy = 0;
  int code = MPI_SUCCESS;
  ((CopySubroutine*)(Untyped*)function)(&handle, &key, &its_state, &its_value, &its_copy, keep,
                                        &code);
  *copy = (void*)its_copy;
  return code;
}

static int copy_integer(MPI_Comm_copy_attr_function* function, int handle, int key, void* state,
                        int form, void* value, void** copy, int* keep) {
  const int code = copy_address(function, handle, key, state, form, value, copy, keep);
  *copy = (void*)(MPI_Aint)(MPI_Fint)(MPI_Aint)*copy;
  return code;
}

static int delete_value(MPI_Comm_delete_attr_function* function, int handle, int key, int form,
                        void* value, void* state) {
  MPI_Aint its_state = (MPI_Aint)state, its_value = (MPI_Aint)value;
  int code = MPI_SUCCESS;
  ((DeleteSubroutine*)(Untyped*)function)(&handle, &key, &its_value, &its_state, &code);
  return code;
}

static void adopt_key(int code, const int* key, pollab_copy_proxy* copy, MPI_Fint* ierror) {
  if (give_code(ierror, code) == MPI_SUCCESS) MPII_Keyval_set_proxy(*key, copy, delete_value);
}

SUBROUTINE(comm_create_keyval, (MPI_Copy_function* copy, MPI_Delete_function* erase, int* key,
                                MPI_Aint* state, MPI_Fint* ierror)) {
  adopt_key(MPI_Comm_create_keyval(copy, erase, key, (void*)*state), key, copy_address, ierror);
}

SUBROUTINE(type_create_keyval, (MPI_Copy_function* copy, MPI_Delete_function* erase, int* key,
                                MPI_Aint* state, MPI_Fint* ierror)) {
  adopt_key(MPI_Type_create_keyval(copy, erase, key, (void*)*state), key, copy_address, ierror);
}

SUBROUTINE(win_create_keyval, (MPI_Copy_function* copy, MPI_Delete_function* erase, int* key,
                               MPI_Aint* state, MPI_Fint* ierror)) {
  adopt_key(MPI_Win_create_keyval(copy, erase, key, (void*)*state), key, copy_address, ierror);
}

SUBROUTINE(keyval_create, (MPI_Copy_function* copy, MPI_Delete_function* erase, int* key,
                           MPI_Fint* state, MPI_Fint* ierror)) {
  adopt_key(MPI_Keyval_create(copy, erase, key, (void*)(MPI_Aint)*state), key, copy_integer,
            ierror);
}

SUBROUTINE(comm_set_attr, (MPI_Comm* comm, int* key, MPI_Aint* value, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Comm_set_attr(*comm, *key, (void*)*value, POLLAB_AS_ADDRESS));
}

SUBROUTINE(type_set_attr, (MPI_Datatype* type, int* key, MPI_Aint* value, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Type_set_attr(*type, *key, (void*)*value, POLLAB_AS_ADDRESS));
}

SUBROUTINE(win_set_attr, (MPI_Win* win, int* key, MPI_Aint* value, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Win_set_attr(*win, *key, (void*)*value, POLLAB_AS_ADDRESS));
}

SUBROUTINE(attr_put, (MPI_Comm* comm, int* key, MPI_Fint* value, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Comm_set_attr(*comm, *key, (void*)(MPI_Aint)*value, POLLAB_AS_INTEGER));
}

SUBROUTINE(comm_get_attr, (MPI_Comm* comm, int* key, MPI_Aint* value, int* flag, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Comm_get_attr(*comm, *key, value, flag, POLLAB_AS_ADDRESS));
}

SUBROUTINE(type_get_attr,
           (MPI_Datatype* type, int* key, MPI_Aint* value, int* flag, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Type_get_attr(*type, *key, value, flag, POLLAB_AS_ADDRESS));
}

SUBROUTINE(win_get_attr, (MPI_Win* win, int* key, MPI_Aint* value, int* flag, MPI_Fint* ierror)) {
  give_code(ierror, MPII_Win_get_attr(*win, *key, value, flag, POLLAB_AS_ADDRESS));
}

SUBROUTINE(attr_get, (MPI_Comm* comm, int* key, MPI_Fint* value, int* flag, MPI_Fint* ierror)) {
  void* found = NULL;
  const int code = MPII_Comm_get_attr(*comm, *key, &found, flag, POLLAB_AS_INTEGER);
  if (give_code(ierror, code) == MPI_SUCCESS && *flag) *value = (MPI_Fint)(MPI_Aint)found;
}

// The predefined callbacks, which programs may also call.

void mpi_dup_fn_(int* handle, int* key, void* state, MPI_Fint* value, MPI_Fint* copy, int* keep,
                 int* code) {
  *copy = *value;
  *keep = 1;
  *code = MPI_SUCCESS;
}

void mpi_comm_dup_fn_(int* handle, int* key, MPI_Aint* state, MPI_Aint* value, MPI_Aint* copy,
                      int* keep, int* code) {
  *copy = *value;
  *keep = 1;
  *code = MPI_SUCCESS;
}

void mpi_null_copy_fn_(int* handle, int* key, MPI_Aint* state, MPI_Aint* value, MPI_Aint* copy,
                       int* keep, int* code) {
  *keep = 0;
  *code = MPI_SUCCESS;
}

void mpi_null_delete_fn_(int* handle, int* key, MPI_Aint* value, MPI_Aint* state, int* code) {
  *code = MPI_SUCCESS;
}

__attribute__((alias("mpi_comm_dup_fn_"))) CopySubroutine mpi_type_dup_fn_, mpi_win_dup_fn_;
__attribute__((alias("mpi_null_copy_fn_"))) CopySubroutine mpi_comm_null_copy_fn_,
    mpi_type_null_copy_fn_, mpi_win_null_copy_fn_;
__attribute__((alias("mpi_null_delete_fn_"))) DeleteSubroutine mpi_comm_null_delete_fn_,
    mpi_type_null_delete_fn_, mpi_win_null_delete_fn_;
