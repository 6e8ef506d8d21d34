#include "pollab/mpi/io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "pollab/mpi/library/algorithms.hpp"
#include "pollab/mpi/library/derive.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

Bytes offset_bytes(MPI_Offset& value) {
  return std::as_writable_bytes(std::span{&value, 1});
}

int open_flags(int mode) {
  const int access = mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
  if (!std::has_single_bit(static_cast<unsigned>(access)))
    fail(MPI_ERR_AMODE, "it needs one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  if (access == MPI_MODE_RDONLY && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) != 0)
    fail(MPI_ERR_AMODE, "a file that is only read cannot be created");
  if (access == MPI_MODE_RDWR && (mode & MPI_MODE_SEQUENTIAL) != 0)
    fail(MPI_ERR_AMODE, "a sequential file is either read or written");
  return access == MPI_MODE_RDONLY ? O_RDONLY : access == MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
}

/// So that the caller can go on to tell the other ranks, which it must not do inside a `catch`.
template <class Work>
std::optional<Error> failure_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

/// Adds to the count in a side file, and returns what it was.
MPI_Offset fetch_and_add(const std::string& side_path, MPI_Offset length) {
  if (length == 0 && access(side_path.c_str(), F_OK) != 0) return 0;
  const Descriptor side{side_path, O_RDWR | O_CREAT};
  const Descriptor::Lock lock{side, true};
  MPI_Offset before = 0;
  side.read(0, offset_bytes(before));
  MPI_Offset after = before + length;
  side.write(0, offset_bytes(after));
  return before;
}

}  // namespace

SharedDatatype stored_type(Process& process, const Representation* representation,
                           MPI_Datatype type) {
  if (representation == nullptr) return process.type(type);
  return representation->stored_type(process, process.keep_type(type));
}

std::string absolute_path(Process& process, const char* name) {
  std::string_view path = &required(name);
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:"}) {
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  }
  if (path.empty()) fail(MPI_ERR_BAD_FILE, "the file's name is empty");
  if (path.starts_with('/')) return std::string{path};
  // A simulated rank is in its own folder only while the program has control.
  char folder[PATH_MAX];
  const auto find_folder = [](char* text) { return getcwd(text, PATH_MAX) != nullptr ? 0 : errno; };
  if (const int error_number = process.call_back(+find_folder, &folder[0]))
    fail_on_file(name, error_number);
  return std::filesystem::path{folder} / path;
}

MPI_Errhandler& file_error_handler(Process& process, MPI_File file) {
  const std::shared_ptr<File>* open = process.files.find(handle_of(file));
  return open != nullptr ? (*open)->error_handler : process.file_error_handler;
}

int call_for_file(MPI_File file, Body body, const char* name) {
  const auto blaming_file = [&](Process& process) {
    try {
      body(process);
    } catch (Error& error) {
      error.file = file;
      throw;
    }
  };
  return call(blaming_file, name);
}

File::File(Process& its_process, Communicator& parent, const char* name, int its_mode)
    : process(its_process),
      comm(new Communicator),
      path(absolute_path(process, name)),
      mode(its_mode),
      error_handler(process.file_error_handler) {
  comm->members = parent.members;
  comm->self = parent.self;
  comm->context = agree_on_context(process, parent.next_team());
  open_on_all_ranks();
  if ((mode & MPI_MODE_APPEND) != 0)
    own_pointer = shared_pointer = once([&] { return end_pointer(); });
}

void File::open_on_all_ranks() {
  const MPI_Offset first_process = from_first_rank([&] {
    const int creates = (mode & MPI_MODE_EXCL) != 0 ? O_CREAT | O_EXCL : O_CREAT;
    descriptor.emplace(path, open_flags(mode) | ((mode & MPI_MODE_CREATE) != 0 ? creates : 0));
    return MPI_Offset{getpid()};
  });
  const std::filesystem::path whole{path};
  side_path_ = whole.parent_path() / fmt::format(".{}.pointer-{}-{}-{}", whole.filename().string(),
                                                 first_process, comm->members[0], comm->context);
  const std::optional<Error> failure = failure_of([&] {
    if (!descriptor) descriptor.emplace(path, open_flags(mode));
  });
  const auto code = static_cast<int>(reduced(failure ? failure->code : MPI_SUCCESS, MPI_MAX));
  if (failure) throw Error{*failure};
  if (code != MPI_SUCCESS) fail(code, "another rank cannot open {}", path);
}

void File::close() {
  settle_shared_pointer();
  descriptor.reset();
  if ((mode & MPI_MODE_DELETE_ON_CLOSE) == 0) return;
  once([&] {
    if (unlink(path.c_str()) != 0) fail_on_file(path, errno);
    return 0;
  });
}

void File::check_allowed(Direction direction) const {
  if (direction == Direction::read && (mode & MPI_MODE_WRONLY) != 0)
    fail(MPI_ERR_ACCESS, "{} is open only for writing", path);
  if (direction == Direction::write && (mode & MPI_MODE_RDONLY) != 0)
    fail(MPI_ERR_READ_ONLY, "{} is open only for reading", path);
}

void File::check_not_sequential() const {
  if ((mode & MPI_MODE_SEQUENTIAL) != 0)
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "{} is open with MPI_MODE_SEQUENTIAL", path);
}

FileItems File::items(const void* buffer, int count, MPI_Datatype type) const {
  return {process.data(buffer, count, type), type,
          stored_type(process, representation.get(), type)};
}

MPI_Offset File::length_of(const FileItems& items) const {
  const auto bytes = static_cast<MPI_Offset>(items.stored_bytes());
  if (bytes % elementary_bytes != 0) {
    fail(MPI_ERR_IO, "{} bytes are no whole number of the view's elements of {}", bytes,
         elementary_bytes);
  }
  return bytes / elementary_bytes;
}

MPI_Offset File::end_pointer() const {
  return (view.position_of(descriptor->size()) + elementary_bytes - 1) / elementary_bytes;
}

Moved File::access(Direction direction, MPI_Offset pointer, const FileItems& items) {
  MPI_Offset position = 0;
  if (pointer < 0 || __builtin_mul_overflow(pointer, elementary_bytes, &position))
    fail(MPI_ERR_ARG, "the offset {} is outside any file", pointer);
  const Data& data = items.data;
  if (data.packed_bytes() == 0 || view.is_empty()) return {};
  std::vector<std::byte> copy(data.is_contiguous() && !representation ? 0 : items.stored_bytes());

  if (direction == Direction::write && representation) {
    representation->encode(process, items, copy);
  } else if (direction == Direction::write && !copy.empty()) {
    data.pack(*process.endpoint, copy);
  }
  const std::size_t bytes = move(direction, position, copy.empty() ? data.memory() : copy);
  // The cost of a write into the page cache, or a read from it. No file system is modelled.
  process.endpoint->charge(Work::copy, bytes);
  if (!representation) {
    if (direction == Direction::read && !copy.empty())
      data.unpack(*process.endpoint, Bytes{copy}.first(bytes));
    return {bytes, bytes};
  }

  // The file may end inside an element, which cannot be converted.
  auto whole = static_cast<MPI_Count>(bytes);
  while (items.stored_type->elements_in(whole) == MPI_UNDEFINED) --whole;
  const Bytes stored = Bytes{copy}.first(static_cast<std::size_t>(whole));
  if (direction == Direction::read) representation->decode(process, stored, items);
  return {static_cast<std::size_t>(data.type->bytes_of(items.stored_type->elements_in(whole))),
          stored.size()};
}

std::size_t File::move(Direction direction, MPI_Offset position, Bytes bytes) {
  std::optional<Descriptor::Lock> lock;
  if (atomic) lock.emplace(*descriptor, direction == Direction::write);
  std::size_t moved = 0;
  while (moved < bytes.size()) {
    const View::Run run = view.run_at(position + static_cast<MPI_Offset>(moved),
                                      static_cast<MPI_Offset>(bytes.size() - moved));
    const Bytes part = bytes.subspan(moved, static_cast<std::size_t>(run.bytes));
    if (direction == Direction::write) {
      descriptor->write(run.offset, part);
    } else if (const std::size_t got = descriptor->read(run.offset, part); got < part.size()) {
      return moved + got;
    }
    moved += part.size();
  }
  return moved;
}

void File::sync() {
  // Simulated ranks share the host's cache of the file, and would each wait for its disk in turn.
  if (!process.host.shares_process) descriptor->sync();
}

MPI_Offset File::advance_shared_pointer(MPI_Offset length) {
  return shared_pointer + fetch_and_add(side_path_, length);
}

void File::settle_shared_pointer() {
  shared_pointer += once([&] {
    const MPI_Offset added = fetch_and_add(side_path_, 0);
    unlink(side_path_.c_str());
    return added;
  });
}

MPI_Offset File::advance_shared_pointer_in_order(MPI_Offset length) {
  settle_shared_pointer();
  MPI_Offset before = 0;
  collectives::run(*process.endpoint, comm->next_team(), algorithms::scan, offset_bytes(length),
                   offset_bytes(before), make_reduction(process, MPI_SUM, MPI_OFFSET), true);
  before += shared_pointer;
  shared_pointer += reduced(length, MPI_SUM);
  return before;
}

void File::barrier() {
  collectives::run(*process.endpoint, comm->next_team(), collectives::barrier);
}

MPI_Offset File::once(const std::function<MPI_Offset()>& work) {
  barrier();
  return from_first_rank(work);
}

MPI_Offset File::from_first_rank(const std::function<MPI_Offset()>& work) {
  struct {
    MPI_Offset result = 0;
    MPI_Offset code = MPI_SUCCESS;
  } outcome;
  std::optional<Error> failure;
  if (comm->self == 0) {
    failure = failure_of([&] { outcome.result = work(); });
    if (failure) outcome.code = failure->code;
  }
  collectives::run(*process.endpoint, comm->next_team(), collectives::broadcast,
                   std::as_writable_bytes(std::span{&outcome, 1}), 0);
  if (failure) throw Error{*failure};
  if (outcome.code != MPI_SUCCESS)
    fail(static_cast<int>(outcome.code), "{}: it failed on the first rank", path);
  return outcome.result;
}

MPI_Offset File::reduced(MPI_Offset value, MPI_Op op) {
  collectives::run(*process.endpoint, comm->next_team(), collectives::allreduce,
                   offset_bytes(value), offset_bytes(value),
                   make_reduction(process, op, MPI_OFFSET));
  return value;
}

}  // namespace pollab::mpi
