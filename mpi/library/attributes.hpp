// What programs attach to communicators and datatypes, in C or in Fortran.
#pragma once

#include <mpi_hooks.h>

#include <list>

namespace pollab::mpi {

struct Communicator;
struct Process;

struct AttributeKey {
  MPI_Comm_copy_attr_function* copy = nullptr;
  MPI_Comm_delete_attr_function* erase = nullptr;
  void* state = nullptr;
  bool is_for_types = false;
  pollab_copy_proxy* copy_proxy = nullptr;
  pollab_delete_proxy* delete_proxy = nullptr;
};

struct Attribute {
  int key = MPI_KEYVAL_INVALID;
  void* value = nullptr;
  int form = POLLAB_AS_POINTER;

  /// C gets a pointer to a value that Fortran has set.
  [[nodiscard]] void* in_form(int wanted) {
    return wanted == POLLAB_AS_POINTER && form != wanted ? &value : value;
  }
};

/// Those pointers have to stay valid.
using Attributes = std::list<Attribute>;

struct AttributeHolder {
  int handle;
  Attributes& attributes;
  bool is_type;
};

[[nodiscard]] AttributeHolder holder_of(Communicator& comm);
[[nodiscard]] AttributeHolder holder_of(Process& process, MPI_Datatype type);

/// Throws unless the key is for this kind of holder. Null if it is not set.
[[nodiscard]] Attribute* find_attribute(const Process& process, AttributeHolder holder, int key);
void delete_attribute(Process& process, AttributeHolder holder, int key);
void delete_attributes(Process& process, AttributeHolder holder);
/// Returns the code of a copy function that failed, and then leaves `to` with none.
[[nodiscard]] int copy_attributes(Process& process, AttributeHolder from, AttributeHolder to);

}  // namespace pollab::mpi
