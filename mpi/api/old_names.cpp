// The functions of MPI-1 that have since been renamed or removed, and that programs still call.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {

extern "C" {

int PMPI_Errhandler_create(MPI_Handler_function* function, MPI_Errhandler* handler) {
  return PMPI_Comm_create_errhandler(function, handler);
}

int PMPI_Errhandler_get(MPI_Comm comm, MPI_Errhandler* handler) {
  return PMPI_Comm_get_errhandler(comm, handler);
}

int PMPI_Errhandler_set(MPI_Comm comm, MPI_Errhandler handler) {
  return PMPI_Comm_set_errhandler(comm, handler);
}

int PMPI_Keyval_create(MPI_Copy_function* copy, MPI_Delete_function* erase, int* key, void* state) {
  return PMPI_Comm_create_keyval(copy, erase, key, state);
}

int PMPI_Keyval_free(int* key) {
  return PMPI_Comm_free_keyval(key);
}

int PMPI_Attr_put(MPI_Comm comm, int key, void* value) {
  return PMPI_Comm_set_attr(comm, key, value);
}

int PMPI_Attr_get(MPI_Comm comm, int key, void* value, int* flag) {
  return PMPI_Comm_get_attr(comm, key, value, flag);
}

int PMPI_Attr_delete(MPI_Comm comm, int key) {
  return PMPI_Comm_delete_attr(comm, key);
}

int PMPI_Address(void* location, MPI_Aint* address) {
  return PMPI_Get_address(location, address);
}

int PMPI_Type_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,
                      MPI_Datatype* made) {
  return PMPI_Type_create_hvector(count, length, stride, old, made);
}

int PMPI_Type_hindexed(int count, int lengths[], MPI_Aint offsets[], MPI_Datatype old,
                       MPI_Datatype* made) {
  return PMPI_Type_create_hindexed(count, lengths, offsets, old, made);
}

int PMPI_Type_struct(int count, int lengths[], MPI_Aint offsets[], MPI_Datatype types[],
                     MPI_Datatype* made) {
  return PMPI_Type_create_struct(count, lengths, offsets, types, made);
}

int PMPI_Type_extent(MPI_Datatype type, MPI_Aint* extent) {
  return call([&](Process& process) { required(extent) = process.type(type)->extent(); });
}

int PMPI_Type_lb(MPI_Datatype type, MPI_Aint* lower) {
  return call([&](Process& process) { required(lower) = process.type(type)->bounds().lower; });
}

int PMPI_Type_ub(MPI_Datatype type, MPI_Aint* upper) {
  return call([&](Process& process) { required(upper) = process.type(type)->bounds().upper; });
}

}  // extern "C"
}  // namespace pollab::mpi
