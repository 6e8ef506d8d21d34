// A data representation whose functions are Fortran's subroutines.
#include <stdlib.h>

#include "binding.h"

typedef void Conversion(void* data, MPI_Datatype* type, int* count, void* stored,
                        MPI_Offset* position, MPI_Aint* state, MPI_Fint* ierror);
typedef void Extent(MPI_Datatype* type, MPI_Aint* extent, MPI_Aint* state, MPI_Fint* ierror);

// A representation is never withdrawn, so these stay listed until the program ends.
typedef struct Subroutines {
  Conversion *read, *write;
  Extent* extent;
  MPI_Aint state;
  struct Subroutines* earlier;
} Subroutines;
static Subroutines* _Atomic registered;

// Only its address matters.
void mpi_conversion_fn_null_(void* data, MPI_Datatype* type, int* count, void* stored,
                             MPI_Offset* position, MPI_Aint* state, MPI_Fint* ierror) {}

static int call_read(void* data, MPI_Datatype type, int count, void* stored, MPI_Offset position,
                     void* state) {
  Subroutines* own = state;
  MPI_Fint code = MPI_SUCCESS;
  own->read(data, &type, &count, stored, &position, &own->state, &code);
  return code;
}

static int call_write(void* data, MPI_Datatype type, int count, void* stored, MPI_Offset position,
                      void* state) {
  Subroutines* own = state;
  MPI_Fint code = MPI_SUCCESS;
  own->write(data, &type, &count, stored, &position, &own->state, &code);
  return code;
}

static int call_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  Subroutines* own = state;
  MPI_Fint code = MPI_SUCCESS;
  own->extent(&type, extent, &own->state, &code);
  return code;
}

SUBROUTINE(register_datarep, (char* name, Conversion* read, Conversion* write, Extent* extent,
                              MPI_Aint* state, MPI_Fint* ierror, size_t name_length)) {
  TEXT_FROM_FORTRAN(name, 0);
  Subroutines* own = malloc(sizeof *own);
  if (own == NULL) {
    MPI_File_call_errhandler(MPI_FILE_NULL, give_code(ierror, MPI_ERR_NO_MEM));
    return;
  }
  *own = (Subroutines){read, write, extent, *state, registered};
  registered = own;
  give_code(ierror, MPI_Register_datarep(
                        name_text, read == mpi_conversion_fn_null_ ? NULL : call_read,
                        write == mpi_conversion_fn_null_ ? NULL : call_write, call_extent, own));
}
