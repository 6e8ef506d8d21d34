#include "pollab/files/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

/// A pipe's writer may have been started at the same moment as pollab.
constexpr int wait_for_writer_ms = 2000;

class InputFile {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for ever for a writer.
  InputFile(const std::filesystem::path& path, const InputKind& kind)
      : path_(path), kind_(kind), file_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (file_ < 0) fail(std::strerror(errno));
  }
  InputFile(const InputFile&) = delete;
  ~InputFile() { close(file_); }

  [[nodiscard]] struct stat checked_status() const {
    struct stat status {};
    if (fstat(file_, &status) != 0) fail(std::strerror(errno));
    if (S_ISDIR(status.st_mode)) fail("it is a folder; name a file");
    if (!S_ISREG(status.st_mode) && !kind_.may_be_piped)
      fail("it is a pipe or a device; name an ordinary file");
    return status;
  }

  void read_pieces(const std::function<void(std::string_view)>& take) const {
    char block[1 << 14];
    while (const ssize_t length = read(file_, block, sizeof block)) {
      if (length < 0 && errno == EINTR) continue;
      if (length < 0) fail(std::strerror(errno));
      take({block, static_cast<std::size_t>(length)});
    }
  }

  std::string read_all() {
    const struct stat status = checked_status();
    check_size(static_cast<std::size_t>(status.st_size));

    pollfd input{.fd = file_, .events = POLLIN, .revents = 0};
    const bool is_silent = S_ISFIFO(status.st_mode) && poll(&input, 1, wait_for_writer_ms) == 0;
    // A read now waits for a slow writer, but ends at once if there is none.
    fcntl(file_, F_SETFL, 0);
    std::string text = read_to_end(static_cast<std::size_t>(status.st_size));
    if (is_silent && text.empty()) fail("it is a pipe, and nothing writes to it");
    return text;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError("cannot read the " + std::string{kind_.name} + ' ' + path_.string() + ": " +
                     cause);
  }

  void check_size(std::size_t bytes) const {
    if (bytes <= kind_.max_mib << 20) return;
    fail("it is larger than " + std::to_string(kind_.max_mib) +
         " MiB, which is the limit; is this the right file?");
  }

  [[nodiscard]] std::string read_to_end(std::size_t expected_bytes) const {
    std::string text;
    text.reserve(expected_bytes);
    read_pieces([&](std::string_view piece) {
      text += piece;
      check_size(text.size());
    });
    return text;
  }

  std::filesystem::path path_;
  InputKind kind_;
  int file_;
};

}  // namespace

std::string read_input(const std::filesystem::path& path, const InputKind& kind) {
  return InputFile{path, kind}.read_all();
}

void stream_input(const std::filesystem::path& path, std::string_view name,
                  const std::function<void(std::string_view piece)>& take) {
  const InputFile file{path, {.name = name}};
  static_cast<void>(file.checked_status());
  file.read_pieces(take);
}

}  // namespace pollab
