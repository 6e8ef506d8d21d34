#include "pollab/mpi/replay/prepare/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/files/size_limit.hpp"

namespace pollab::trace {
namespace {

constexpr std::size_t most_pending_bytes = 1 << 20;

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

}  // namespace

ScratchFile::ScratchFile() : folder_(temporary_folder()) {
  std::string name = folder_ + "/pollab-trace-XXXXXX";
  file_ = mkostemp(name.data(), O_CLOEXEC);
  if (file_ < 0) fail();
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() {
  close(file_);
}

std::uint64_t ScratchFile::append(std::string_view bytes) {
  const std::uint64_t begin = size();
  pending_ += bytes;
  if (pending_.size() >= most_pending_bytes) flush();
  return begin;
}

void ScratchFile::overwrite(std::uint64_t offset, std::string_view bytes) {
  if (offset < written_) return write_at(offset, bytes);
  pending_.replace(offset - written_, bytes.size(), bytes);
}

void ScratchFile::read(std::uint64_t offset, std::span<char> into) {
  if (pread(descriptor(), into.data(), into.size(), static_cast<off_t>(offset)) != std::ssize(into))
    fail();
}

int ScratchFile::descriptor() {
  flush();
  return file_;
}

std::string ScratchFile::path() {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor());
}

void ScratchFile::flush() {
  write_at(written_, pending_);
  written_ += pending_.size();
  pending_.clear();
}

void ScratchFile::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t length = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (length < 0 && errno == EINTR) continue;
    if (length < 0) fail();
    offset += static_cast<std::uint64_t>(length);
    bytes.remove_prefix(static_cast<std::size_t>(length));
  }
}

void ScratchFile::fail() const {
  const char* cause = std::strerror(errno);
  throw InputError{fmt::format(
      "cannot keep the prepared trace in {}: {}; set TMPDIR to a folder with room for it{}",
      folder_, cause, mention_file_size_limit())};
}

}  // namespace pollab::trace
