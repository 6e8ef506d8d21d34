// Committing and freeing datatypes, and asking about them.
#include <algorithm>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

void give_bounds(Bounds bounds, MPI_Aint* lower, MPI_Aint* extent) {
  required(lower) = bounds.lower;
  required(extent) = bounds.extent();
}

const Construction& construction_of(const Process& process, MPI_Datatype type) {
  static const Construction named;
  return find_predefined(type) != nullptr ? named : *process.types.at(type).construction;
}

template <class T>
T* room_for_contents(std::size_t needed, T* array, int capacity) {
  if (checked_count(capacity) < needed)
    fail(MPI_ERR_ARG, "an array holds {} of the {} arguments of its kind", capacity, needed);
  return required(array, static_cast<int>(needed)).data();
}

}  // namespace

extern "C" {

int PMPI_Type_commit(MPI_Datatype* type) {
  return call([&](Process& process) {
    if (find_predefined(required(type)) == nullptr) process.types.at(*type).committed = true;
  });
}

int PMPI_Type_free(MPI_Datatype* type) {
  return call([&](Process& process) {
    if (find_predefined(required(type)) != nullptr ||
        construction_of(process, *type).is_predefined())
      fail(MPI_ERR_TYPE, "the datatype is predefined");
    if (process.type_attributes.contains(*type))
      delete_attributes(process, holder_of(process, *type));
    process.type_attributes.erase(*type);
    process.type_names.erase(*type);
    process.types.remove(*type);
  });
}

int PMPI_Type_size(MPI_Datatype type, int* size) {
  return call([&](Process& process) {
    required(size) = int_or_undefined(static_cast<MPI_Count>(process.type(type)->size()));
  });
}

int PMPI_Type_size_x(MPI_Datatype type, MPI_Count* size) {
  return call([&](Process& process) {
    required(size) = static_cast<MPI_Count>(process.type(type)->size());
  });
}

int PMPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent) {
  return call([&](Process& process) { give_bounds(process.type(type)->bounds(), lower, extent); });
}

int PMPI_Type_get_extent_x(MPI_Datatype type, MPI_Count* lower, MPI_Count* extent) {
  return call([&](Process& process) { give_bounds(process.type(type)->bounds(), lower, extent); });
}

int PMPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent) {
  return call(
      [&](Process& process) { give_bounds(process.type(type)->true_bounds(), lower, extent); });
}

int PMPI_Type_get_true_extent_x(MPI_Datatype type, MPI_Count* lower, MPI_Count* extent) {
  return call(
      [&](Process& process) { give_bounds(process.type(type)->true_bounds(), lower, extent); });
}

int PMPI_Type_get_name(MPI_Datatype type, char* name, int* length) {
  return call([&](Process& process) {
    process.type(type);
    const PredefinedType* predefined = find_predefined(type);
    std::string_view text = predefined != nullptr ? predefined->name : "";
    if (process.type_names.contains(type)) text = process.type_names[type];
    required(length) = copy_text(text, name, MPI_MAX_OBJECT_NAME);
  });
}

int PMPI_Type_set_name(MPI_Datatype type, const char* name) {
  return call([&](Process& process) {
    process.type(type);
    process.type_names[type] = &required(name);
  });
}

int PMPI_Get_address(const void* location, MPI_Aint* address) {
  return call_any_time([&](Process&) { required(address) = reinterpret_cast<MPI_Aint>(location); });
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint offset) {
  return base + offset;
}

MPI_Aint PMPI_Aint_diff(MPI_Aint address, MPI_Aint base) {
  return address - base;
}

int PMPI_Type_match_size(int type_class, int size, MPI_Datatype* type) {
  return call([&](Process& process) {
    static constexpr std::pair<int, MPI_Datatype> candidates[] = {
        {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
        {MPI_TYPECLASS_REAL, MPI_REAL16},       {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},  {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16}, {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32}};
    for (const auto& [its_class, candidate] : candidates) {
      if (its_class != type_class || process.type(candidate)->extent() != size) continue;
      required(type) = candidate;
      return;
    }
    fail(MPI_ERR_ARG, "no datatype of class {} has {} bytes", type_class, size);
  });
}

int PMPI_Type_get_envelope(MPI_Datatype type, int* integers, int* addresses, int* types,
                           int* combiner) {
  return call([&](Process& process) {
    const Construction& made = construction_of(process, type);
    required(integers) = static_cast<int>(made.integers.size());
    required(addresses) = static_cast<int>(made.addresses.size());
    required(types) = static_cast<int>(made.parts.size());
    required(combiner) = made.combiner;
  });
}

int PMPI_Type_get_contents(MPI_Datatype type, int integer_capacity, int address_capacity,
                           int type_capacity, int integers[], MPI_Aint addresses[],
                           MPI_Datatype types[]) {
  return call([&](Process& process) {
    const Construction& made = construction_of(process, type);
    if (made.combiner == MPI_COMBINER_NAMED) fail(MPI_ERR_TYPE, "the datatype is predefined");
    std::ranges::copy(made.integers,
                      room_for_contents(made.integers.size(), integers, integer_capacity));
    std::ranges::copy(made.addresses,
                      room_for_contents(made.addresses.size(), addresses, address_capacity));
    std::ranges::transform(made.parts, room_for_contents(made.parts.size(), types, type_capacity),
                           [&](const Construction::Part& part) { return process.hand_out(part); });
  });
}

}  // extern "C"
}  // namespace pollab::mpi
