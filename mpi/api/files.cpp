// Opening files, and everything about them but reading and writing.
#include <unistd.h>

#include <cerrno>

#include "pollab/mpi/io/file.hpp"

namespace pollab::mpi {
namespace {

void change_size(File& file, MPI_Offset size, void (Descriptor::*change)(MPI_Offset) const) {
  if (size < 0) fail(MPI_ERR_ARG, "the size {} is negative", size);
  file.check_allowed(Direction::write);
  file.check_not_sequential();
  file.once([&] {
    (*file.descriptor.*change)(size);
    return 0;
  });
}

MPI_Offset sought(const File& file, MPI_Offset now, MPI_Offset offset, int whence) {
  file.check_not_sequential();
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    fail(MPI_ERR_ARG, "{} is not a place to seek from", whence);
  if (whence == MPI_SEEK_CUR) offset += now;
  if (whence == MPI_SEEK_END) offset += file.end_pointer();
  if (offset < 0) fail(MPI_ERR_ARG, "the offset {} is negative", offset);
  return offset;
}

MPI_Offset byte_offset(const File& file, MPI_Offset pointer) {
  if (pointer < 0) fail(MPI_ERR_ARG, "the offset {} is negative", pointer);
  return file.view.run_at(pointer * file.elementary_bytes, 1).offset;
}

void set_view(File& file, MPI_Offset displacement, MPI_Datatype elementary, MPI_Datatype tile,
              std::string_view name) {
  Process& process = file.process;
  file.settle_shared_pointer();
  const SharedRepresentation representation = find_representation(process, name);
  if (displacement == MPI_DISPLACEMENT_CURRENT && (file.mode & MPI_MODE_SEQUENTIAL) != 0)
    displacement = byte_offset(file, file.shared_pointer);
  if (displacement < 0) fail(MPI_ERR_ARG, "the displacement {} is negative", displacement);
  const SharedDatatype element = stored_type(process, representation.get(), elementary);
  const SharedDatatype layout = stored_type(process, representation.get(), tile);
  if (element->size() == 0 || layout->size() % element->size() != 0)
    fail(MPI_ERR_TYPE, "the file's datatype is not made of the elementary one");

  file.view = View{displacement, *layout};
  file.elementary_type = process.keep_type(elementary);
  file.file_type = process.keep_type(tile);
  file.elementary_bytes = static_cast<MPI_Offset>(element->size());
  file.representation_name = name;
  file.representation = representation;
  file.own_pointer = file.shared_pointer = 0;
}

/// The null file has a handler too.
MPI_Errhandler& checked_handler_of(Process& process, MPI_File file) {
  if (file != MPI_FILE_NULL) process.files.at(handle_of(file));
  return file_error_handler(process, file);
}

}  // namespace

extern "C" {

int PMPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info /*info*/, MPI_File* file) {
  return call_for_file(MPI_FILE_NULL, [&](Process& process) {
    required(file) = MPI_FILE_NULL;
    *file = file_with_handle(process.files.add(
        std::make_shared<File>(process, process.intracommunicator(comm), name, mode)));
  });
}

int PMPI_File_close(MPI_File* file) {
  return with_file(file != nullptr ? *file : MPI_FILE_NULL, [&](File& open) {
    open.close();
    int handle = handle_of(std::exchange(*file, MPI_FILE_NULL));
    open.process.files.remove(handle);
  });
}

int PMPI_File_delete(const char* name, MPI_Info /*info*/) {
  return call_for_file(MPI_FILE_NULL, [&](Process& process) {
    const std::string path = absolute_path(process, name);
    if (unlink(path.c_str()) != 0) fail_on_file(path, errno);
  });
}

int PMPI_File_set_size(MPI_File file, MPI_Offset size) {
  return with_file(file, [&](File& open) { change_size(open, size, &Descriptor::resize); });
}

int PMPI_File_preallocate(MPI_File file, MPI_Offset size) {
  return with_file(file, [&](File& open) { change_size(open, size, &Descriptor::reserve); });
}

int PMPI_File_get_size(MPI_File file, MPI_Offset* size) {
  return with_file(file, [&](File& open) { required(size) = open.descriptor->size(); });
}

int PMPI_File_get_group(MPI_File file, MPI_Group* group) {
  return with_file(
      file, [&](File& open) { required(group) = open.process.add_group(open.comm->members); });
}

int PMPI_File_get_amode(MPI_File file, int* mode) {
  return with_file(file, [&](File& open) { required(mode) = open.mode; });
}

int PMPI_File_set_info(MPI_File file, MPI_Info /*info*/) {
  return with_file(file, [](File&) {});
}

// It gives the hints that are in use, and none is.
int PMPI_File_get_info(MPI_File file, MPI_Info* info) {
  return with_file(file, [&](File& open) { required(info) = open.process.infos.add({}); });
}

int PMPI_File_set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype elementary,
                       MPI_Datatype tile, const char* representation, MPI_Info /*info*/) {
  return with_file(file, [&](File& open) {
    set_view(open, displacement, elementary, tile, &required(representation));
  });
}

int PMPI_File_get_view(MPI_File file, MPI_Offset* displacement, MPI_Datatype* elementary,
                       MPI_Datatype* tile, char* representation) {
  return with_file(file, [&](File& open) {
    required(displacement) = open.view.displacement();
    required(elementary) = open.process.hand_out(open.elementary_type);
    required(tile) = open.process.hand_out(open.file_type);
    copy_text(open.representation_name, representation, MPI_MAX_DATAREP_STRING);
  });
}

int PMPI_File_get_type_extent(MPI_File file, MPI_Datatype type, MPI_Aint* extent) {
  return with_file(file, [&](File& open) {
    required(extent) = stored_type(open.process, open.representation.get(), type)->extent();
  });
}

int PMPI_Register_datarep(const char* name, MPI_Datarep_conversion_function* read,
                          MPI_Datarep_conversion_function* write,
                          MPI_Datarep_extent_function* extent, void* state) {
  return call_for_file(MPI_FILE_NULL, [&](Process& process) {
    register_representation(process, &required(name), {read, write, &required(extent), state});
  });
}

int PMPI_File_set_atomicity(MPI_File file, int flag) {
  return with_file(file, [&](File& open) {
    open.barrier();
    open.atomic = flag != 0;
  });
}

int PMPI_File_get_atomicity(MPI_File file, int* flag) {
  return with_file(file, [&](File& open) { required(flag) = open.atomic; });
}

int PMPI_File_sync(MPI_File file) {
  return with_file(file, [](File& open) { open.sync(); });
}

int PMPI_File_seek(MPI_File file, MPI_Offset offset, int whence) {
  return with_file(
      file, [&](File& open) { open.own_pointer = sought(open, open.own_pointer, offset, whence); });
}

int PMPI_File_get_position(MPI_File file, MPI_Offset* offset) {
  return with_file(file, [&](File& open) { required(offset) = open.own_pointer; });
}

int PMPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset* bytes) {
  return with_file(file, [&](File& open) { required(bytes) = byte_offset(open, offset); });
}

int PMPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence) {
  return with_file(file, [&](File& open) {
    open.settle_shared_pointer();
    open.shared_pointer =
        open.once([&] { return sought(open, open.shared_pointer, offset, whence); });
  });
}

int PMPI_File_get_position_shared(MPI_File file, MPI_Offset* offset) {
  return with_file(file, [&](File& open) { required(offset) = open.advance_shared_pointer(0); });
}

int PMPI_File_create_errhandler(MPI_File_errhandler_function* function, MPI_Errhandler* handler) {
  return call([&](Process& process) {
    required(handler) = process.error_handlers.add({.for_file = &required(function)});
  });
}

int PMPI_File_set_errhandler(MPI_File file, MPI_Errhandler handler) {
  return call_for_file(file, [&](Process& process) {
    const ErrorHandler functions = process.error_handler(handler);
    if (!functions.is_predefined() && functions.for_file == nullptr)
      fail(MPI_ERR_ARG, "the error handler is not one for files");
    checked_handler_of(process, file) = handler;
  });
}

int PMPI_File_get_errhandler(MPI_File file, MPI_Errhandler* handler) {
  return call_for_file(
      file, [&](Process& process) { required(handler) = checked_handler_of(process, file); });
}

int PMPI_File_call_errhandler(MPI_File file, int code) {
  return call_for_file(file, [&](Process& process) {
    checked_handler_of(process, file);
    raise_error(process, {.code = code, .detail = "the program raised an error", .file = file},
                "PMPI_File_call_errhandler");
  });
}

MPI_Fint PMPI_File_c2f(MPI_File file) {
  return handle_of(file);
}

MPI_File PMPI_File_f2c(MPI_Fint file) {
  return file_with_handle(file);
}

}  // extern "C"
}  // namespace pollab::mpi
