// Making datatypes, asking about them, and packing with them.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

void add_type(Process& process, SharedDatatype layout, MPI_Datatype* made) {
  required(made) = process.types.add({std::move(layout)});
}

/// Offsets of type int count in extents of the old type, and those of MPI_Aint in bytes.
MPI_Aint in_bytes(int offset, const Datatype& old) {
  return offset * old.extent();
}
MPI_Aint in_bytes(MPI_Aint offset, const Datatype& /*old*/) {
  return offset;
}

template <class Offset>
SharedDatatype strided(const SharedDatatype& old, int count, int length, Offset stride) {
  return Datatype::of_blocks(
      {{old, checked_count(length), 0, checked_count(count), in_bytes(stride, *old)}});
}

/// `lengths` has one entry for each offset, or one for all.
template <class Offset>
SharedDatatype indexed(const SharedDatatype& old, std::span<const int> lengths,
                       std::span<const Offset> offsets) {
  std::vector<Block> blocks;
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    blocks.push_back(
        {old, checked_count(lengths[index % lengths.size()]), in_bytes(offsets[index], *old)});
  }
  return Datatype::of_blocks(std::move(blocks));
}

SharedDatatype subarray(SharedDatatype type, std::span<const int> sizes,
                        std::span<const int> subsizes, std::span<const int> starts, int order) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    fail(MPI_ERR_ARG, "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
  // From the dimension that varies fastest, each an array of the one before.
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    if (sizes[axis] < 1 || starts[axis] < 0 || subsizes[axis] > sizes[axis] - starts[axis])
      fail(MPI_ERR_ARG, "the subarray does not fit in dimension {}", axis);
    const Bounds whole{0, Datatype::of_blocks({{type, checked_count(sizes[axis])}})->extent()};
    type = Datatype::resized(
        Datatype::of_blocks({{type, checked_count(subsizes[axis]), in_bytes(starts[axis], *type)}}),
        whole);
  }
  return type;
}

void give_bounds(Bounds bounds, MPI_Aint* lower, MPI_Aint* extent) {
  required(lower) = bounds.lower;
  required(extent) = bounds.extent();
}

/// The next part of a buffer of packed data. It moves the position on.
template <class Byte>
std::span<Byte> take_packed(Byte* packed, int size, int& position, const Data& data) {
  const std::size_t bytes = data.packed_bytes();
  if (position < 0 || position > size || bytes > static_cast<std::size_t>(size - position))
    fail(MPI_ERR_TRUNCATE, "{} bytes at position {} pass the end, at {}", bytes, position, size);
  const std::span<Byte> part = required(packed, size).subspan(checked_count(position), bytes);
  position += static_cast<int>(bytes);
  return part;
}

}  // namespace

extern "C" {

int PMPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, Datatype::of_blocks({{process.type(old), checked_count(count)}}), made);
  });
}

int PMPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, strided(process.type(old), count, length, stride), made);
  });
}

int PMPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,
                             MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, strided(process.type(old), count, length, stride), made);
  });
}

int PMPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype old,
                      MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process,
             indexed(process.type(old), required(lengths, count), required(offsets, count)), made);
  });
}

int PMPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[],
                              MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process,
             indexed(process.type(old), required(lengths, count), required(offsets, count)), made);
  });
}

int PMPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype old,
                                   MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, indexed(process.type(old), {&length, 1}, required(offsets, count)), made);
  });
}

int PMPI_Type_create_hindexed_block(int count, int length, const MPI_Aint offsets[],
                                    MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, indexed(process.type(old), {&length, 1}, required(offsets, count)), made);
  });
}

int PMPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                            const MPI_Datatype types[], MPI_Datatype* made) {
  return call([&](Process& process) {
    std::vector<Block> members;
    for (std::size_t index = 0; index < checked_count(count); ++index) {
      members.push_back({process.type(required(types, count)[index]),
                         checked_count(required(lengths, count)[index]),
                         required(offsets, count)[index]});
    }
    add_type(process, Datatype::structure(std::move(members)), made);
  });
}

int PMPI_Type_struct(int count, int lengths[], MPI_Aint offsets[], MPI_Datatype types[],
                     MPI_Datatype* made) {
  return PMPI_Type_create_struct(count, lengths, offsets, types, made);
}

int PMPI_Type_create_subarray(int dimensions, const int sizes[], const int subsizes[],
                              const int starts[], int order, MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process,
             subarray(process.type(old), required(sizes, dimensions),
                      required(subsizes, dimensions), required(starts, dimensions), order),
             made);
  });
}

int PMPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent,
                             MPI_Datatype* made) {
  return call([&](Process& process) {
    add_type(process, Datatype::resized(process.type(old), {lower, lower + extent}), made);
  });
}

int PMPI_Type_dup(MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    const bool committed = find_predefined(old) != nullptr || process.types.at(old).committed;
    required(made) = process.types.add({process.type(old), committed});
  });
}

int PMPI_Type_commit(MPI_Datatype* type) {
  return call([&](Process& process) {
    if (find_predefined(required(type)) == nullptr) process.types.at(*type).committed = true;
  });
}

int PMPI_Type_free(MPI_Datatype* type) {
  return call([&](Process& process) {
    if (find_predefined(required(type)) != nullptr)
      fail(MPI_ERR_TYPE, "the datatype is predefined");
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

int PMPI_Type_extent(MPI_Datatype type, MPI_Aint* extent) {
  return call([&](Process& process) { required(extent) = process.type(type)->extent(); });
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

int PMPI_Address(void* location, MPI_Aint* address) {
  return PMPI_Get_address(location, address);
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint offset) {
  return base + offset;
}

MPI_Aint PMPI_Aint_diff(MPI_Aint address, MPI_Aint base) {
  return address - base;
}

int PMPI_Pack(const void* data, int count, MPI_Datatype type, void* packed, int size, int* position,
              MPI_Comm comm) {
  return call(comm, [&](Process& process) {
    const Data items = process.data(data, count, type);
    items.pack(*process.endpoint,
               take_packed(static_cast<std::byte*>(packed), size, required(position), items));
  });
}

int PMPI_Unpack(const void* packed, int size, int* position, void* buffer, int count,
                MPI_Datatype type, MPI_Comm comm) {
  return call(comm, [&](Process& process) {
    const Data items = process.data(buffer, count, type);
    items.unpack(*process.endpoint, take_packed(static_cast<const std::byte*>(packed), size,
                                                required(position), items));
  });
}

int PMPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  return call(comm, [&](Process& process) {
    required(size) =
        int_or_undefined(static_cast<MPI_Count>(checked_count(count) * process.type(type)->size()));
  });
}

}  // extern "C"
}  // namespace pollab::mpi
