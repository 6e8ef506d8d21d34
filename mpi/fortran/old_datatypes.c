// MPI-1's datatype functions, which in Fortran have plain integers for addresses.
#include <stdlib.h>

#include "binding.h"

// Only the low half fits, which is enough for the distance between two addresses.
SUBROUTINE(address, (void* location, MPI_Fint* address, MPI_Fint* ierror)) {
  MPI_Aint whole = 0;
  give_code(ierror, MPI_Address(c_buffer(location), &whole));
  *address = (MPI_Fint)whole;
}

SUBROUTINE(type_hvector, (int* count, int* length, MPI_Fint* stride, MPI_Datatype* old,
                          MPI_Datatype* made, MPI_Fint* ierror)) {
  give_code(ierror, MPI_Type_hvector(*count, *length, *stride, *old, made));
}

// For the caller to free. Null if there is no memory, which the library then refuses.
static MPI_Aint* widened(const MPI_Fint* offsets, int count) {
  MPI_Aint* wide = count > 0 ? malloc((size_t)count * sizeof *wide) : NULL;
  for (int i = 0; wide != NULL && i < count; i++) wide[i] = offsets[i];
  return wide;
}

SUBROUTINE(type_hindexed, (int* count, int* lengths, MPI_Fint* offsets, MPI_Datatype* old,
                           MPI_Datatype* made, MPI_Fint* ierror)) {
  MPI_Aint* wide = widened(offsets, *count);
  give_code(ierror, MPI_Type_hindexed(*count, lengths, wide, *old, made));
  free(wide);
}

SUBROUTINE(type_struct, (int* count, int* lengths, MPI_Fint* offsets, MPI_Datatype* types,
                         MPI_Datatype* made, MPI_Fint* ierror)) {
  MPI_Aint* wide = widened(offsets, *count);
  give_code(ierror, MPI_Type_struct(*count, lengths, wide, types, made));
  free(wide);
}

static int ask_narrowly(int (*ask)(MPI_Datatype, MPI_Aint*), MPI_Datatype type, MPI_Fint* answer) {
  MPI_Aint wide = 0;
  const int code = ask(type, &wide);
  *answer = (MPI_Fint)wide == wide ? (MPI_Fint)wide : MPI_UNDEFINED;
  return code;
}

SUBROUTINE(type_extent, (MPI_Datatype* type, MPI_Fint* extent, MPI_Fint* ierror)) {
  give_code(ierror, ask_narrowly(MPI_Type_extent, *type, extent));
}

SUBROUTINE(type_lb, (MPI_Datatype* type, MPI_Fint* lower, MPI_Fint* ierror)) {
  give_code(ierror, ask_narrowly(MPI_Type_lb, *type, lower));
}

SUBROUTINE(type_ub, (MPI_Datatype* type, MPI_Fint* upper, MPI_Fint* ierror)) {
  give_code(ierror, ask_narrowly(MPI_Type_ub, *type, upper));
}
