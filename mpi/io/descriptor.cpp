#include "pollab/mpi/io/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {
namespace {

int class_of_errno(int error_number) {
  // clang-format off
  switch (error_number) {
    case EACCES: case EPERM: return MPI_ERR_ACCESS;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EISDIR: case ELOOP: case ENAMETOOLONG: case ENOTDIR: return MPI_ERR_BAD_FILE;
    case ENOSPC: return MPI_ERR_NO_SPACE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case EROFS: return MPI_ERR_READ_ONLY;
    case EBUSY: case ETXTBSY: return MPI_ERR_FILE_IN_USE;
    default: return MPI_ERR_IO;
  }
  // clang-format on
}

int set_lock(int descriptor, short type) {
  struct flock whole {};
  whole.l_type = type;
  return fcntl(descriptor, F_SETLKW, &whole);
}

}  // namespace

void fail_on_file(const std::string& path, int error_number) {
  fail(class_of_errno(error_number), "{}: {}", path, std::strerror(error_number));
}

template <class Call>
auto Descriptor::checked(const Call& call) const {
  for (;;) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) fail_on_file(path_, errno);
  }
}

Descriptor::Descriptor(std::string path, int flags) : path_(std::move(path)) {
  descriptor_ = checked([&] { return open(path_.c_str(), flags | O_CLOEXEC, 0666); });
}

Descriptor::~Descriptor() {
  close(descriptor_);
}

std::size_t Descriptor::read(MPI_Offset offset, Bytes buffer) const {
  Bytes rest = buffer;
  while (!rest.empty()) {
    const ssize_t got =
        checked([&] { return pread(descriptor_, rest.data(), rest.size(), offset); });
    if (got == 0) break;
    offset += got;
    rest = rest.subspan(static_cast<std::size_t>(got));
  }
  return buffer.size() - rest.size();
}

void Descriptor::write(MPI_Offset offset, ConstBytes data) const {
  while (!data.empty()) {
    const ssize_t put =
        checked([&] { return pwrite(descriptor_, data.data(), data.size(), offset); });
    offset += put;
    data = data.subspan(static_cast<std::size_t>(put));
  }
}

MPI_Offset Descriptor::size() const {
  struct stat status {};
  checked([&] { return fstat(descriptor_, &status); });
  return status.st_size;
}

void Descriptor::resize(MPI_Offset bytes) const {
  checked([&] { return ftruncate(descriptor_, bytes); });
}

void Descriptor::reserve(MPI_Offset bytes) const {
  if (bytes == 0) return;
  checked([&] { return -(errno = posix_fallocate(descriptor_, 0, bytes)); });
}

void Descriptor::sync() const {
  // A device such as /dev/null has nothing to write out.
  checked([&] { return fsync(descriptor_) == 0 || errno == EINVAL ? 0 : -1; });
}

Descriptor::Lock::Lock(const Descriptor& file, bool exclusive) : descriptor_(file.descriptor_) {
  file.checked([&] { return set_lock(descriptor_, exclusive ? F_WRLCK : F_RDLCK); });
}

Descriptor::Lock::~Lock() {
  set_lock(descriptor_, F_UNLCK);
}

}  // namespace pollab::mpi
