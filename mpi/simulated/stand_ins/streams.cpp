// Files, and the standard streams.
//
// A rank redirects its output by descriptor, so that `write` and its children follow. It redirects
// its input by stream, since ranks could not share the buffer of one.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ext/stdio_sync_filebuf.h>
#include <iostream>

#include "pollab/mpi/simulated/stand_ins/stand_ins.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

constexpr std::string_view cin_symbol = "_ZSt3cin";

std::FILE* jobs_input = nullptr;
std::FILE* no_input = nullptr;
// A rank may assign others to the variables.
std::FILE* const shared_output = stdout;
std::FILE* const shared_errors = stderr;

template <int descriptor>
class Output final : public ProcessState::Setting {
 public:
  Output() { std::fflush(stream()); }
  ~Output() override { close(held_); }

  void exchange() override {
    std::fflush(stream());
    std::swap(stream()->_fileno, streams_descriptor_);
    const int other_error = std::exchange(error_flag_, stream()->_flags & _IO_ERR_SEEN);
    stream()->_flags = (stream()->_flags & ~_IO_ERR_SEEN) | other_error;
    const int other = std::exchange(held_, duplicate());
    if (held_ < 0 && errno == EMFILE) {
      RankHost::selected()->abort(
          1, "the simulator cannot keep each rank's redirected output open; raise `ulimit -n`");
    }
    if (other < 0) {
      close(descriptor);
      return;
    }
    dup2(other, descriptor);
    close(other);
  }

 private:
  static std::FILE* stream() { return descriptor == STDOUT_FILENO ? shared_output : shared_errors; }
  static int duplicate() { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

  /// Negative for one that is closed.
  int held_ = duplicate();
  int streams_descriptor_ = descriptor;
  int error_flag_ = 0;
};

void claim_if_output(RankHost& rank, int descriptor) {
  if (descriptor == STDOUT_FILENO) rank.state.claim<Output<STDOUT_FILENO>>();
  if (descriptor == STDERR_FILENO) rank.state.claim<Output<STDERR_FILENO>>();
}

void read_from(std::istream& stream, std::FILE* file) {
  stream.rdbuf(new __gnu_cxx::stdio_sync_filebuf<char>{file});
}

std::FILE* set_input(RankHost& rank, std::FILE* file) {
  if (file == nullptr) return nullptr;
  const Image::Copy& copy = rank.globals.copy;
  rank.own.has_closed_input = false;
  stdin = file;
  if (void* copied = copy.copied_variable("stdin")) *static_cast<std::FILE**>(copied) = file;
  if (rank.job.image->imports(cin_symbol)) read_from(std::cin, file);
  if (void* copied = copy.copied_variable(cin_symbol))
    read_from(*static_cast<std::istream*>(copied), file);
  return file;
}

/// Programs read their use of memory from /proc/PID, and only rank 0's ID is real.
std::string real_path(RankHost& rank, std::string_view path) {
  if (!path.starts_with("/proc/")) return std::string{path};
  const std::string own = "/proc/" + std::to_string(process_id_of(rank)) + "/";
  return path.starts_with(own) ? "/proc/self/" + std::string{path.substr(own.size())}
                               : std::string{path};
}

void warn_if_out_of_descriptors(RankHost& rank) {
  if (errno != EMFILE) return;
  rank.warn("descriptors",
            "it cannot open a file, since all simulated ranks share one process's limit of open "
            "files; raise `ulimit -Hn`.");
}

int private_copy_of(int descriptor) {
  return fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
}

/// A stream may be flushed while another rank runs, so it cannot use a standard stream's number.
/// Returns that number, which stays open on the same file, or -1 if it had none.
int give_private_descriptor(std::FILE* file) {
  if (fileno(file) > STDERR_FILENO) return -1;
  return std::exchange(file->_fileno, private_copy_of(fileno(file)));
}

/// In a process, it would have got the number of the input that was closed.
int replace_closed_input(RankHost& rank, int descriptor) {
  if (calling_helper != nullptr || !rank.own.has_closed_input || descriptor < 0 ||
      (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY)
    return descriptor;
  set_input(rank, fdopen(private_copy_of(descriptor), "r"));
  if (descriptor > STDERR_FILENO) return descriptor;
  // The number of a closed output is for the next file.
  const int copy = private_copy_of(descriptor);
  close(descriptor);
  return copy;
}

std::FILE* open_stream(RankHost& rank, const char* path, const char* mode) {
  if (path == nullptr) return std::fopen("", mode);
  const std::string real = real_path(rank, path);
  std::FILE* file = nullptr;
  {
    // The stream has to come from the malloc that its buffer will.
    const CallingAs program{&rank};
    file = std::fopen(real.c_str(), mode);
  }
  if (file == nullptr) return warn_if_out_of_descriptors(rank), nullptr;
  give_private_descriptor(file);
  return file;
}

int open_in_folder(RankHost& rank, int folder, const char* path, int flags, mode_t mode) {
  const int descriptor =
      openat(folder, path != nullptr ? real_path(rank, path).c_str() : "", flags, mode);
  if (descriptor < 0) warn_if_out_of_descriptors(rank);
  return replace_closed_input(rank, descriptor);
}

int open_descriptor(RankHost& rank, const char* path, int flags, mode_t mode) {
  return open_in_folder(rank, AT_FDCWD, path, flags, mode);
}

/// What _FORTIFY_SOURCE calls when there is no mode.
int open_in_folder_without_mode(int folder, const char* path, int flags) {
  return StandIn<::openat, open_in_folder, Serves{.helpers = true}>::call(folder, path, flags, 0);
}

int open_without_mode(const char* path, int flags) {
  return open_in_folder_without_mode(AT_FDCWD, path, flags);
}

template <auto Real, class Result, class... Rest>
Result use_real_path(RankHost& rank, const char* path, Rest... rest) {
  const std::string real = real_path(rank, path != nullptr ? path : "");
  const CallingAs program{&rank};
  return Real(real.c_str(), rest...);
}

template <auto Real, class Result, class... Rest>
void* by_real_path() {
  constexpr Result (*use)(RankHost&, const char*, Rest...) = use_real_path<Real, Result>;
  return stand_in_on_any_thread<Real, use>();
}

int duplicate_descriptor(RankHost& rank, int descriptor) {
  return replace_closed_input(rank, dup(descriptor));
}

bool is_standard_output(std::FILE* stream) {
  return stream == shared_output || stream == shared_errors;
}

int standard_descriptor_of(std::FILE* stream) {
  return stream == shared_output ? STDOUT_FILENO : STDERR_FILENO;
}

std::FILE* reopen_stream(RankHost& rank, const char* path, const char* mode, std::FILE* stream) {
  if (stream != stdin && !is_standard_output(stream)) {
    claim_if_output(rank, fileno(stream));
    const CallingAs program{&rank};
    return std::freopen(path, mode, stream);
  }
  // With no path only the mode changes, and Linux has no text mode.
  if (path == nullptr) return stream;
  std::FILE* file = std::fopen(path, mode);
  if (file == nullptr) return warn_if_out_of_descriptors(rank), nullptr;
  if (const int standard = give_private_descriptor(file); standard >= 0) close(standard);
  if (stream == stdin) return set_input(rank, file);
  const int descriptor = standard_descriptor_of(stream);
  claim_if_output(rank, descriptor);
  std::fflush(stream);
  std::clearerr(stream);
  stream->_fileno = dup2(fileno(file), descriptor);
  std::fclose(file);
  return stream;
}

/// The other ranks still need the standard streams, so those only lose their descriptors.
int close_stream(RankHost& rank, std::FILE* stream) {
  if (stream == stdin) return set_input(rank, no_input), 0;
  claim_if_output(rank, fileno(stream));
  if (is_standard_output(stream)) {
    const int flushed = std::fflush(stream);
    return close(std::exchange(stream->_fileno, -1)) == 0 ? flushed : EOF;
  }
  const CallingAs program{&rank};
  return std::fclose(stream);
}

template <auto Real, class... Flags>
int replace_descriptor(RankHost& rank, int from, int to, Flags... flags) {
  if (to == STDIN_FILENO && from != to)
    return set_input(rank, fdopen(private_copy_of(from), "r")) != nullptr ? to : -1;
  claim_if_output(rank, to);
  return Real(from, to, flags...);
}

int close_descriptor(RankHost& rank, int descriptor) {
  if (descriptor == STDIN_FILENO) {
    set_input(rank, no_input);
    rank.own.has_closed_input = true;
    return 0;
  }
  claim_if_output(rank, descriptor);
  return close(descriptor);
}

ssize_t read_descriptor(RankHost& /*rank*/, int descriptor, void* buffer, std::size_t bytes) {
  return read(descriptor == STDIN_FILENO ? fileno(stdin) : descriptor, buffer, bytes);
}

/// All ranks write through one buffer, which must not be one rank's, nor hold back whole lines.
int set_buffering(RankHost& rank, std::FILE* stream, char* buffer, int mode, std::size_t bytes) {
  if (is_standard_output(stream))
    return mode == _IONBF ? std::setvbuf(stream, nullptr, mode, 0) : 0;
  const CallingAs program{&rank};
  return std::setvbuf(stream, buffer, mode, bytes);
}

/// std::cout has to stay tied to stdout, which is what gets flushed.
bool stay_synchronized(bool /*wanted*/) {
  return true;
}

}  // namespace

void withhold_input() {
  no_input = std::fopen("/dev/null", "r");
  jobs_input = std::exchange(stdin, no_input);
  read_from(std::cin, stdin);
}

void watch_streams(const Image& image) {
  for (std::FILE** stream : {&stdin, &stdout, &stderr}) ProcessState::watch_variable(*stream);
  // Each holds its format, its state and where it writes to. Most programs use one or none.
  const auto watch_if_used = [&](std::string_view symbol, auto& stream) {
    if (image.imports(symbol)) ProcessState::watch_variable(stream);
  };
  watch_if_used(cin_symbol, std::cin);
  watch_if_used("_ZSt4cout", std::cout);
  watch_if_used("_ZSt4cerr", std::cerr);
  watch_if_used("_ZSt4clog", std::clog);
  watch_if_used("_ZSt5wcout", std::wcout);
  watch_if_used("_ZSt5wcerr", std::wcerr);
}

void grant_input(RankHost& rank) {
  set_input(rank, jobs_input);
}

StandInTable stream_stand_ins() {
  constexpr int (*replace)(RankHost&, int, int) = replace_descriptor<::dup2>;
  constexpr int (*replace_with_flags)(RankHost&, int, int, int) = replace_descriptor<::dup3>;
  return {
      {"fopen", stand_in_on_any_thread<::fopen, open_stream>()},
      {"fopen64", stand_in_on_any_thread<::fopen, open_stream>()},
      {"open", stand_in_on_any_thread<::open, open_descriptor>()},
      {"open64", stand_in_on_any_thread<::open, open_descriptor>()},
      {"openat", stand_in_on_any_thread<::openat, open_in_folder>()},
      {"__open_2", address_of(open_without_mode)},
      {"__openat_2", address_of(open_in_folder_without_mode)},
      {"stat", by_real_path<::stat, int, struct stat*>()},
      {"openat64", stand_in_on_any_thread<::openat, open_in_folder>()},
      {"__open64_2", address_of(open_without_mode)},
      {"__openat64_2", address_of(open_in_folder_without_mode)},
      {"stat64", by_real_path<::stat, int, struct stat*>()},
      {"access", by_real_path<::access, int, int>()},
      {"opendir", by_real_path<::opendir, DIR*>()},
      {"readlink", by_real_path<::readlink, ssize_t, char*, std::size_t>()},
      {"dup", stand_in_unless_forked<::dup, duplicate_descriptor>()},
      {"freopen", stand_in_unless_forked<::freopen, reopen_stream>()},
      {"freopen64", stand_in_unless_forked<::freopen, reopen_stream>()},
      {"fclose", stand_in<::fclose, close_stream>()},
      {"setvbuf", stand_in_unless_forked<::setvbuf, set_buffering>()},
      {"dup2", stand_in_unless_forked<::dup2, replace>()},
      {"dup3", stand_in_unless_forked<::dup3, replace_with_flags>()},
      {"close", stand_in_unless_forked<::close, close_descriptor>()},
      {"read", stand_in_unless_forked<::read, read_descriptor>()},
      {"_ZNSt8ios_base15sync_with_stdioEb", address_of(stay_synchronized)},
  };
}

}  // namespace pollab::mpi
