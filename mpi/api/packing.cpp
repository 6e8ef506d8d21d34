// Packing data into a buffer of the program's, as it is or in the portable form.
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/external32.hpp"

namespace pollab::mpi {
namespace {

/// The next part of a buffer of packed data. It moves the position on.
template <class Byte, class Offset>
std::span<Byte> take_packed(Byte* packed, Offset size, Offset& position, std::size_t bytes) {
  if (position < 0 || position > size || bytes > static_cast<std::size_t>(size - position))
    fail(MPI_ERR_TRUNCATE, "{} bytes at position {} pass the end, at {}", bytes, position, size);
  if (bytes == 0) return {};
  const std::span<Byte> part{&required(packed) + position, bytes};
  position += static_cast<Offset>(bytes);
  return part;
}

std::size_t portable_bytes(const char* representation, std::size_t count, const Datatype& type) {
  if (std::string_view{&required(representation)} != "external32")
    fail(MPI_ERR_UNSUPPORTED_DATAREP, "the representation is {}, not external32", representation);
  return count * external32::size_of(type);
}

}  // namespace

extern "C" {

int PMPI_Pack(const void* data, int count, MPI_Datatype type, void* packed, int size, int* position,
              MPI_Comm comm) {
  return call(comm, [&](Process& process) {
    const Data items = process.data(data, count, type);
    items.pack(*process.endpoint, take_packed(static_cast<std::byte*>(packed), size,
                                              required(position), items.packed_bytes()));
  });
}

int PMPI_Unpack(const void* packed, int size, int* position, void* buffer, int count,
                MPI_Datatype type, MPI_Comm comm) {
  return call(comm, [&](Process& process) {
    const Data items = process.data(buffer, count, type);
    items.unpack(*process.endpoint, take_packed(static_cast<const std::byte*>(packed), size,
                                                required(position), items.packed_bytes()));
  });
}

int PMPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  return call(comm, [&](Process& process) {
    required(size) =
        int_or_undefined(static_cast<MPI_Count>(checked_count(count) * process.type(type)->size()));
  });
}

int PMPI_Pack_external(const char* representation, const void* data, int count, MPI_Datatype type,
                       void* packed, MPI_Aint size, MPI_Aint* position) {
  return call([&](Process& process) {
    const Data items = process.data(data, count, type);
    const Bytes portable = take_packed(static_cast<std::byte*>(packed), size, required(position),
                                       portable_bytes(representation, items.count, *items.type));
    std::vector<std::byte> native(items.packed_bytes());
    items.pack(*process.endpoint, native);
    external32::encode(*items.type, native, portable);
  });
}

int PMPI_Unpack_external(const char* representation, const void* packed, MPI_Aint size,
                         MPI_Aint* position, void* buffer, int count, MPI_Datatype type) {
  return call([&](Process& process) {
    const Data items = process.data(buffer, count, type);
    const ConstBytes portable =
        take_packed(static_cast<const std::byte*>(packed), size, required(position),
                    portable_bytes(representation, items.count, *items.type));
    std::vector<std::byte> native(items.packed_bytes());
    external32::decode(*items.type, portable, native);
    items.unpack(*process.endpoint, native);
  });
}

int PMPI_Pack_external_size(const char* representation, int count, MPI_Datatype type,
                            MPI_Aint* size) {
  return call([&](Process& process) {
    required(size) = static_cast<MPI_Aint>(
        portable_bytes(representation, checked_count(count), *process.type(type)));
  });
}

}  // extern "C"
}  // namespace pollab::mpi
