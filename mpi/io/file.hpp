// What an MPI_File stands for. Each rank reads and writes its own part, even in a collective call.
#pragma once

#include <functional>
#include <optional>

#include "pollab/mpi/io/descriptor.hpp"
#include "pollab/mpi/io/representation.hpp"
#include "pollab/mpi/io/view.hpp"
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {

enum class Direction : std::uint8_t { read, write };

/// What an access has moved.
struct Moved {
  std::size_t memory_bytes = 0;
  std::size_t stored_bytes = 0;
};

/// Pointers count elementary types, as the program's offsets do.
struct File {
  /// Collective. It fails on every rank or on none.
  File(Process& its_process, Communicator& parent, const char* name, int its_mode);

  Process& process;
  SharedCommunicator comm;
  std::string path;
  int mode;
  std::optional<Descriptor> descriptor;
  MPI_Errhandler error_handler;
  bool atomic = false;

  View view;
  Construction::Part elementary_type{MPI_BYTE};
  Construction::Part file_type{MPI_BYTE};
  /// In the file.
  MPI_Offset elementary_bytes = 1;
  std::string representation_name = "native";
  /// Null if the file holds data as memory does.
  SharedRepresentation representation;
  MPI_Offset own_pointer = 0;
  /// What a split collective has moved, from its beginning to its end.
  std::optional<std::size_t> split_bytes;

  void check_allowed(Direction direction) const;
  void check_not_sequential() const;
  /// Checks the three arguments that describe a buffer.
  [[nodiscard]] FileItems items(const void* buffer, int count, MPI_Datatype type) const;
  /// How far an access to them moves a pointer.
  [[nodiscard]] MPI_Offset length_of(const FileItems& items) const;
  [[nodiscard]] MPI_Offset end_pointer() const;
  Moved access(Direction direction, MPI_Offset pointer, const FileItems& items);
  void sync();

  /// Returns where the shared pointer was.
  MPI_Offset advance_shared_pointer(MPI_Offset length);

  // These are collective.
  void barrier();
  /// Rank 0 runs `work` once all ranks have come, and all get its result or its error.
  MPI_Offset once(const std::function<MPI_Offset()>& work);
  /// Brings `shared_pointer` up to date.
  void settle_shared_pointer();
  /// Gives the ranks their parts in order, and returns where the caller's begins.
  MPI_Offset advance_shared_pointer_in_order(MPI_Offset length);
  void close();

  /// Where the last collective call left it. What single ranks have added since is in a side file.
  MPI_Offset shared_pointer = 0;

 private:
  void open_on_all_ranks();
  MPI_Offset from_first_rank(const std::function<MPI_Offset()>& work);
  MPI_Offset reduced(MPI_Offset value, MPI_Op op);
  std::size_t move(Direction direction, MPI_Offset position, Bytes bytes);

  std::string side_path_;
};

/// The layout that a datatype has in a file. `representation` may be null.
[[nodiscard]] SharedDatatype stored_type(Process& process, const Representation* representation,
                                         MPI_Datatype type);
/// The path from the rank's own current folder, without a prefix that names a file system.
[[nodiscard]] std::string absolute_path(Process& process, const char* name);

inline int handle_of(MPI_File file) {
  return static_cast<int>(reinterpret_cast<std::intptr_t>(file));
}
inline MPI_File file_with_handle(int handle) {
  return reinterpret_cast<MPI_File>(std::intptr_t{handle});
}
/// That of the null file, unless `file` is open.
[[nodiscard]] MPI_Errhandler& file_error_handler(Process& process, MPI_File file);

/// As `call`, but errors go to the handler of `file`.
int call_for_file(MPI_File file, Body body, const char* name = __builtin_FUNCTION());

/// Runs `use(File&)`.
template <class Use>
int with_file(MPI_File file, const Use& use, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process& process) {
    if (file == MPI_FILE_NULL) fail(MPI_ERR_FILE, "the handle is null");
    use(*process.files.at(handle_of(file)));
  };
  return call_for_file(file, body, name);
}

}  // namespace pollab::mpi
