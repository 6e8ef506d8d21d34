// What programs attach to communicators, datatypes and windows, in C or in Fortran.
#pragma once

#include <mpi_hooks.h>

#include <cstdint>
#include <list>

namespace pollab::mpi {

struct Communicator;
struct Process;

enum class HolderKind : std::uint8_t { communicator, datatype, window };

struct AttributeKey {
  MPI_Comm_copy_attr_function* copy = nullptr;
  MPI_Comm_delete_attr_function* erase = nullptr;
  void* state = nullptr;
  HolderKind holders = HolderKind::communicator;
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
  HolderKind kind;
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
