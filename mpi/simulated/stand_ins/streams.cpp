// Files, and the standard streams.
//
// A rank redirects its output by descriptor, so that `write` and its children follow. It redirects
// its input by stream, since ranks could not share the buffer of one.
#include <fcntl.h>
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

template <int descriptor>
class Output final : public ProcessState::Setting {
 public:
  Output() { std::fflush(stream()); }
  ~Output() override { close(held_); }

  void exchange() override {
    std::fflush(stream());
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
  static std::FILE* stream() { return descriptor == STDOUT_FILENO ? stdout : stderr; }
  static int duplicate() { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

  /// Negative for one that is closed.
  int held_ = duplicate();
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

std::FILE* open_stream(RankHost& rank, const char* path, const char* mode) {
  if (path == nullptr) return std::fopen("", mode);
  const std::string real = real_path(rank, path);
  std::FILE* file = nullptr;
  {
    // The stream has to come from the malloc that its buffer will.
    const CallingAs program{&rank};
    file = std::fopen(real.c_str(), mode);
  }
  if (file == nullptr) warn_if_out_of_descriptors(rank);
  return file;
}

int open_descriptor(RankHost& rank, const char* path, int flags, mode_t mode) {
  const int descriptor = open(path != nullptr ? real_path(rank, path).c_str() : "", flags, mode);
  if (descriptor < 0) warn_if_out_of_descriptors(rank);
  return descriptor;
}

bool is_standard_output(std::FILE* stream) {
  return fileno(stream) == STDOUT_FILENO || fileno(stream) == STDERR_FILENO;
}

std::FILE* reopen_stream(RankHost& rank, const char* path, const char* mode, std::FILE* stream) {
  if (stream != stdin && !is_standard_output(stream)) {
    const CallingAs program{&rank};
    return std::freopen(path, mode, stream);
  }
  // With no path only the mode changes, and Linux has no text mode.
  if (path == nullptr) return stream;
  if (stream == stdin) return set_input(rank, std::fopen(path, mode));
  std::FILE* file = std::fopen(path, mode);
  if (file == nullptr) return warn_if_out_of_descriptors(rank), nullptr;
  claim_if_output(rank, fileno(stream));
  std::fflush(stream);
  dup2(fileno(file), fileno(stream));
  std::fclose(file);
  return stream;
}

/// The other ranks still need the standard streams.
int close_stream(RankHost& rank, std::FILE* stream) {
  if (stream == stdin) return 0;
  if (is_standard_output(stream)) return std::fflush(stream);
  const CallingAs program{&rank};
  return std::fclose(stream);
}

template <auto Real, class... Flags>
int replace_descriptor(RankHost& rank, int from, int to, Flags... flags) {
  if (to == STDIN_FILENO && from != to)
    return set_input(rank, fdopen(dup(from), "r")) != nullptr ? to : -1;
  claim_if_output(rank, to);
  return Real(from, to, flags...);
}

int close_descriptor(RankHost& rank, int descriptor) {
  if (descriptor == STDIN_FILENO)
    return set_input(rank, std::fopen("/dev/null", "r")) != nullptr ? 0 : -1;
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
  jobs_input = std::exchange(stdin, std::fopen("/dev/null", "r"));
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
