// How a file stores data, if not as memory does: external32, or a program's own representation.
#pragma once

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// What one access moves.
struct FileItems {
  Data data;
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  /// The same datatype, with the sizes that its elements have in the file.
  SharedDatatype stored_type;

  [[nodiscard]] std::size_t stored_bytes() const { return data.count * stored_type->size(); }
};

class Representation {
 public:
  virtual ~Representation() = default;

  /// Lays a datatype out as if memory had this representation and no alignment. Displacements that
  /// count items are scaled, and those that count bytes are not.
  [[nodiscard]] SharedDatatype stored_type(Process& process, const Construction::Part& type) const;

  virtual void encode(Process& process, const FileItems& items, Bytes stored) const = 0;
  /// `stored` holds whole elements, and may end before the items do.
  virtual void decode(Process& process, Bytes stored, const FileItems& items) const = 0;

 private:
  [[nodiscard]] virtual std::size_t stored_size(Process& process, const Datatype& basic) const = 0;
  [[nodiscard]] SharedDatatype stored_predefined(Process& process,
                                                 const SharedDatatype& type) const;
};

using SharedRepresentation = std::shared_ptr<const Representation>;

struct Conversions {
  /// Either may be null, and then the bytes stay as they are.
  MPI_Datarep_conversion_function* read = nullptr;
  MPI_Datarep_conversion_function* write = nullptr;
  MPI_Datarep_extent_function* extent = nullptr;
  void* state = nullptr;
};

void register_representation(Process& process, std::string_view name, Conversions conversions);
/// Null for those that store data as memory does. Throws if there is none of this name.
[[nodiscard]] SharedRepresentation find_representation(const Process& process,
                                                       std::string_view name);

}  // namespace pollab::mpi
