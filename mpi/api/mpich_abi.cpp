// What binaries built with MPICH expect: its variables, handles for Fortran and questions about
// GPUs.
#include <mpi.h>

#include <cstdint>

extern "C" {

// Only their addresses matter.
int MPIR_C_MPI_UNWEIGHTED;
int MPIR_C_MPI_WEIGHTS_EMPTY;
int MPIR_F08_MPI_BOTTOM;
int MPIR_F08_MPI_IN_PLACE;
MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

int* const MPI_UNWEIGHTED = &MPIR_C_MPI_UNWEIGHTED;
int* const MPI_WEIGHTS_EMPTY = &MPIR_C_MPI_WEIGHTS_EMPTY;
MPIR_T_pvar_handle_s* const MPI_T_PVAR_ALL_HANDLES =
    reinterpret_cast<MPI_T_pvar_handle>(~std::uintptr_t{0});

// Fortran's bindings set these.
MPI_Fint* MPI_F_STATUS_IGNORE;
MPI_Fint* MPI_F_STATUSES_IGNORE;
MPI_F08_status* MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

// Macros in mpi.h, as in MPICH 4.0. Later versions of MPICH have functions.
#define POLLAB_CONVERSIONS(kind)       \
  int(PMPI_##kind##_c2f)(int handle) { \
    return handle;                     \
  }                                    \
  int(PMPI_##kind##_f2c)(int handle) { \
    return handle;                     \
  }
POLLAB_CONVERSIONS(Comm)
POLLAB_CONVERSIONS(Errhandler)
POLLAB_CONVERSIONS(Group)
POLLAB_CONVERSIONS(Info)
POLLAB_CONVERSIONS(Message)
POLLAB_CONVERSIONS(Op)
POLLAB_CONVERSIONS(Request)
POLLAB_CONVERSIONS(Type)
POLLAB_CONVERSIONS(Win)

// They return a truth value, so an error code would be taken for a yes.
int PMPIX_Query_cuda_support() {
  return 0;
}
[[gnu::alias("PMPIX_Query_cuda_support")]] int MPIX_Query_cuda_support();
[[gnu::alias("PMPIX_Query_cuda_support")]] int MPIX_Query_hip_support();
[[gnu::alias("PMPIX_Query_cuda_support")]] int PMPIX_Query_hip_support();
[[gnu::alias("PMPIX_Query_cuda_support")]] int MPIX_Query_ze_support();
[[gnu::alias("PMPIX_Query_cuda_support")]] int PMPIX_Query_ze_support();

}  // extern "C"
