/* What Fortran bindings need of the library beyond the standard. The names and signatures are those
 * that MPICH's Fortran library calls, so that it and pollab's bindings are served alike. */
#ifndef POLLAB_MPI_HOOKS_H
#define POLLAB_MPI_HOOKS_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How an attribute is set or asked for: as C's pointer, or as Fortran's address or integer. */
enum { POLLAB_AS_POINTER = 0, POLLAB_AS_ADDRESS = 1, POLLAB_AS_INTEGER = 3 };

/* These call a key's own function in the way of its language. */
typedef int pollab_copy_proxy(MPI_Comm_copy_attr_function* function, int handle, int key,
                              void* state, int form, void* value, void** copy, int* keep);
typedef int pollab_delete_proxy(MPI_Comm_delete_attr_function* function, int handle, int key,
                                int form, void* value, void* state);

void MPII_Keyval_set_proxy(int key, pollab_copy_proxy* copy, pollab_delete_proxy* erase);
int MPII_Comm_set_attr(MPI_Comm comm, int key, void* value, int form);
int MPII_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag, int form);
int MPII_Type_set_attr(MPI_Datatype type, int key, void* value, int form);
int MPII_Type_get_attr(MPI_Datatype type, int key, void* value, int* flag, int form);
int MPII_Win_set_attr(MPI_Win win, int key, void* value, int form);
int MPII_Win_get_attr(MPI_Win win, int key, void* value, int* flag, int form);
/* The request's callbacks then take their arguments by reference, with the error code last. */
void MPII_Grequest_set_lang_f77(MPI_Request request);

#ifdef __cplusplus
}
#endif

#endif
