// Functions that programs often link to without calling them. A call fails by name.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

int not_implemented(const char* name = __builtin_FUNCTION()) {
  const auto body = [](Process&) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "pollab has no one-sided calls or graph topologies");
  };
  return call_any_time(body, name);
}

}  // namespace

extern "C" {

int PMPI_Dist_graph_neighbors(MPI_Comm, int, int[], int[], int, int[], int[]) {
  return not_implemented();
}

int PMPI_Win_create(void*, MPI_Aint, int, MPI_Info, MPI_Comm, MPI_Win*) {
  return not_implemented();
}

int PMPI_Win_allocate(MPI_Aint, int, MPI_Info, MPI_Comm, void*, MPI_Win*) {
  return not_implemented();
}

int PMPI_Win_create_dynamic(MPI_Info, MPI_Comm, MPI_Win*) {
  return not_implemented();
}

int PMPI_Win_attach(MPI_Win, void*, MPI_Aint) {
  return not_implemented();
}

int PMPI_Win_fence(int, MPI_Win) {
  return not_implemented();
}

int PMPI_Put(const void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win) {
  return not_implemented();
}

int PMPI_Get(void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win) {
  return not_implemented();
}

int PMPI_Win_free(MPI_Win*) {
  return not_implemented();
}

int PMPI_Win_create_keyval(MPI_Win_copy_attr_function*, MPI_Win_delete_attr_function*, int*,
                           void*) {
  return not_implemented();
}

int PMPI_Win_free_keyval(int*) {
  return not_implemented();
}

int PMPI_Win_get_attr(MPI_Win, int, void*, int*) {
  return not_implemented();
}

int PMPI_Win_set_attr(MPI_Win, int, void*) {
  return not_implemented();
}

}  // extern "C"
}  // namespace pollab::mpi
