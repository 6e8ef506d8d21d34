#include "pollab/mpi/simulated/stand_ins.hpp"

#include <cxxabi.h>
#include <getopt.h>
#include <unistd.h>

#include <cstdio>

#include "pollab/mpi/simulated/stand_in_table.hpp"

extern "C" void* __tls_get_addr(void* index);
extern "C" int __posix_getopt(int argc, char* const* argv, const char* letters) noexcept;

namespace pollab::mpi {
namespace {

// Ending.

template <bool runs_handlers>
void end_rank(RankHost& rank, int status) {
  rank.exit(status, runs_handlers);
}

int add_exit_handler(RankHost& rank, void (*function)(void*), void* argument, void* /*library*/) {
  rank.globals.exit_handlers.push_back({function, argument});
  return 0;
}

int add_thread_exit_handler(RankHost& rank, void (*function)(void*), void* argument,
                            void* /*library*/) {
  rank.own.thread_exit_handlers.push_back({function, argument});
  return 0;
}

/// The rank has run its own handlers, and the C library's list is long.
void skip_finalization(RankHost& /*rank*/, void* /*library*/) {}

// Other state.

template <auto Real, class... Rest>
int read_option(RankHost& rank, int argc, char* const* argv, const char* letters, Rest... rest) {
  const OptionVariables own = rank.globals.copy.option_variables();
  // An index of zero makes the C library forget the scan of the rank before.
  const bool is_first = !std::exchange(rank.own.has_read_options, true);
  optind = is_first && (*own.index == 1 || rank.job.shares_globals) ? 0 : *own.index;
  opterr = *own.reports_errors;
  const int letter = Real(argc, argv, letters, rest...);
  *own.index = optind;
  *own.argument = optarg;
  *own.unknown = optopt;
  return letter;
}

template <auto Real>
constexpr int (*read_short_option)(RankHost&, int, char* const*, const char*) = read_option<Real>;
template <auto Real>
constexpr int (*read_long_option)(RankHost&, int, char* const*, const char*, const option*,
                                  int*) = read_option<Real>;

void* find_thread_local(RankHost& rank, void* index) {
  const auto* module_and_offset = static_cast<const std::size_t*>(index);
  if (module_and_offset[0] != rank.globals.copy.thread_local_module()) return __tls_get_addr(index);
  if (rank.own.thread_locals == nullptr)
    rank.own.thread_locals = rank.globals.copy.make_thread_locals();
  return rank.own.thread_locals + module_and_offset[1];
}

/// The other ranks still need the standard streams.
int close_stream(RankHost& /*rank*/, std::FILE* stream) {
  if (stream == stdin) return 0;
  return stream == stdout || stream == stderr ? std::fflush(stream) : std::fclose(stream);
}

/// std::cout has to stay tied to stdout, which is what gets flushed.
bool stay_synchronized(bool /*wanted*/) {
  return true;
}

StandInTable all_stand_ins() {
  StandInTable table{
      {"exit", stand_in<::exit, end_rank<true>>()},
      {"_exit", stand_in<::_exit, end_rank<false>>()},
      {"_Exit", stand_in<::_Exit, end_rank<false>>()},
      {"__cxa_atexit", stand_in<abi::__cxa_atexit, add_exit_handler>()},
      {"__cxa_thread_atexit", stand_in<abi::__cxa_thread_atexit, add_thread_exit_handler>()},
      {"__cxa_finalize", stand_in<abi::__cxa_finalize, skip_finalization>()},
      // A vfork would skip the handler that tells the child that it is no rank.
      {"vfork", reinterpret_cast<void*>(::fork)},
      {"getopt", stand_in<::getopt, read_short_option<::getopt>>()},
      {"__posix_getopt", stand_in<__posix_getopt, read_short_option<__posix_getopt>>()},
      {"getopt_long", stand_in<::getopt_long, read_long_option<::getopt_long>>()},
      {"getopt_long_only", stand_in<::getopt_long_only, read_long_option<::getopt_long_only>>()},
      {"__tls_get_addr", stand_in<__tls_get_addr, find_thread_local>()},
      {"fclose", stand_in<::fclose, close_stream>()},
      {"_ZNSt8ios_base15sync_with_stdioEb", reinterpret_cast<void*>(stay_synchronized)},
  };
  table.merge(time_stand_ins());
  table.merge(random_stand_ins());
  table.merge(heap_stand_ins());
  return table;
}

}  // namespace

void* find_stand_in(std::string_view symbol) {
  static const StandInTable stand_ins = all_stand_ins();
  const auto found = stand_ins.find(symbol);
  return found != stand_ins.end() ? found->second : nullptr;
}

}  // namespace pollab::mpi
