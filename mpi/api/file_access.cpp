// Reading and writing files. A call that does not block has done its work by the time it returns.
#include "pollab/mpi/io/file.hpp"

namespace pollab::mpi {
namespace {

enum class From : std::uint8_t { offset, own_pointer, shared_pointer, rank_order };

struct FileAccess {
  Direction direction;
  From from;
  const void* buffer;
  int count;
  MPI_Datatype type;
  MPI_Offset offset = 0;

  /// Returns the bytes of memory that it has moved.
  [[nodiscard]] std::size_t carry_out(File& file) const {
    file.check_allowed(direction);
    const FileItems items = file.items(buffer, count, type);
    const Moved moved = file.access(direction, start(file, file.length_of(items)), items);
    if (from == From::own_pointer)
      file.own_pointer += static_cast<MPI_Offset>(moved.stored_bytes) / file.elementary_bytes;
    return moved.memory_bytes;
  }

  [[nodiscard]] MPI_Offset start(File& file, MPI_Offset length) const {
    if (from == From::shared_pointer) return file.advance_shared_pointer(length);
    if (from == From::rank_order) return file.advance_shared_pointer_in_order(length);
    file.check_not_sequential();
    return from == From::offset ? offset : file.own_pointer;
  }
};

int access_file(const Form& form, MPI_File file, const FileAccess& access) {
  const auto use = [&](File& open) {
    if (form.blocking)
      return set_status(form.status, MPI_PROC_NULL, MPI_ANY_TAG, access.carry_out(open));
    required(form.request) = MPI_REQUEST_NULL;
    const std::size_t moved = access.carry_out(open);
    *form.request =
        open.process.requests.add({.kind = PendingCall::Kind::file, .file_bytes = moved});
  };
  return with_file(file, use, form.name);
}

int begin_split(MPI_File file, const FileAccess& access, const char* name = __builtin_FUNCTION()) {
  const auto use = [&](File& open) {
    if (open.split_bytes) fail(MPI_ERR_IO, "another split collective has begun on this file");
    open.split_bytes = access.carry_out(open);
  };
  return with_file(file, use, name);
}

int end_split(MPI_File file, MPI_Status* status, const char* name = __builtin_FUNCTION()) {
  const auto use = [&](File& open) {
    if (!open.split_bytes) fail(MPI_ERR_IO, "no split collective has begun on this file");
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, *open.split_bytes);
    open.split_bytes.reset();
  };
  return with_file(file, use, name);
}

}  // namespace

extern "C" {

int PMPI_File_read(MPI_File file, void* buffer, int count, MPI_Datatype type, MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::own_pointer, buffer, count, type});
}

int PMPI_File_iread(MPI_File file, void* buffer, int count, MPI_Datatype type,
                    MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::read, From::own_pointer, buffer, count, type});
}

int PMPI_File_read_all(MPI_File file, void* buffer, int count, MPI_Datatype type,
                       MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::own_pointer, buffer, count, type});
}

int PMPI_File_iread_all(MPI_File file, void* buffer, int count, MPI_Datatype type,
                        MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::read, From::own_pointer, buffer, count, type});
}

int PMPI_File_read_all_begin(MPI_File file, void* buffer, int count, MPI_Datatype type) {
  return begin_split(file, {Direction::read, From::own_pointer, buffer, count, type});
}

int PMPI_File_read_all_end(MPI_File file, void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

int PMPI_File_read_at(MPI_File file, MPI_Offset offset, void* buffer, int count, MPI_Datatype type,
                      MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::offset, buffer, count, type, offset});
}

int PMPI_File_iread_at(MPI_File file, MPI_Offset offset, void* buffer, int count, MPI_Datatype type,
                       MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::read, From::offset, buffer, count, type, offset});
}

int PMPI_File_read_at_all(MPI_File file, MPI_Offset offset, void* buffer, int count,
                          MPI_Datatype type, MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::offset, buffer, count, type, offset});
}

int PMPI_File_iread_at_all(MPI_File file, MPI_Offset offset, void* buffer, int count,
                           MPI_Datatype type, MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::read, From::offset, buffer, count, type, offset});
}

int PMPI_File_read_at_all_begin(MPI_File file, MPI_Offset offset, void* buffer, int count,
                                MPI_Datatype type) {
  return begin_split(file, {Direction::read, From::offset, buffer, count, type, offset});
}

int PMPI_File_read_at_all_end(MPI_File file, void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

int PMPI_File_read_shared(MPI_File file, void* buffer, int count, MPI_Datatype type,
                          MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::shared_pointer, buffer, count, type});
}

int PMPI_File_iread_shared(MPI_File file, void* buffer, int count, MPI_Datatype type,
                           MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::read, From::shared_pointer, buffer, count, type});
}

int PMPI_File_read_ordered(MPI_File file, void* buffer, int count, MPI_Datatype type,
                           MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::read, From::rank_order, buffer, count, type});
}

int PMPI_File_read_ordered_begin(MPI_File file, void* buffer, int count, MPI_Datatype type) {
  return begin_split(file, {Direction::read, From::rank_order, buffer, count, type});
}

int PMPI_File_read_ordered_end(MPI_File file, void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

int PMPI_File_write(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                    MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::own_pointer, buffer, count, type});
}

int PMPI_File_iwrite(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                     MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::write, From::own_pointer, buffer, count, type});
}

int PMPI_File_write_all(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                        MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::own_pointer, buffer, count, type});
}

int PMPI_File_iwrite_all(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                         MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::write, From::own_pointer, buffer, count, type});
}

int PMPI_File_write_all_begin(MPI_File file, const void* buffer, int count, MPI_Datatype type) {
  return begin_split(file, {Direction::write, From::own_pointer, buffer, count, type});
}

int PMPI_File_write_all_end(MPI_File file, const void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

int PMPI_File_write_at(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                       MPI_Datatype type, MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::offset, buffer, count, type, offset});
}

int PMPI_File_iwrite_at(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                        MPI_Datatype type, MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::write, From::offset, buffer, count, type, offset});
}

int PMPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                           MPI_Datatype type, MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::offset, buffer, count, type, offset});
}

int PMPI_File_iwrite_at_all(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                            MPI_Datatype type, MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::write, From::offset, buffer, count, type, offset});
}

int PMPI_File_write_at_all_begin(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                                 MPI_Datatype type) {
  return begin_split(file, {Direction::write, From::offset, buffer, count, type, offset});
}

int PMPI_File_write_at_all_end(MPI_File file, const void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

int PMPI_File_write_shared(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                           MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::shared_pointer, buffer, count, type});
}

int PMPI_File_iwrite_shared(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                            MPI_Request* request) {
  return access_file(non_blocking(request), file,
                     {Direction::write, From::shared_pointer, buffer, count, type});
}

int PMPI_File_write_ordered(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                            MPI_Status* status) {
  return access_file(blocking(status), file,
                     {Direction::write, From::rank_order, buffer, count, type});
}

int PMPI_File_write_ordered_begin(MPI_File file, const void* buffer, int count, MPI_Datatype type) {
  return begin_split(file, {Direction::write, From::rank_order, buffer, count, type});
}

int PMPI_File_write_ordered_end(MPI_File file, const void* /*buffer*/, MPI_Status* status) {
  return end_split(file, status);
}

}  // extern "C"
}  // namespace pollab::mpi
