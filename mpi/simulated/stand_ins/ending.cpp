// The ways to end a process, which end one rank.
#include <cxxabi.h>
#include <err.h>
#include <error.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

extern "C" int __cxa_at_quick_exit(void (*function)(void*), void* library);

namespace pollab::mpi {
namespace {

template <Ending ending>
void end_rank(RankHost& rank, int status) {
  rank.exit(status, ending);
}

int add_exit_handler(RankHost& rank, void (*function)(void*), void* argument, void* /*library*/) {
  rank.globals.exit_handlers.emplace_back([=](int /*status*/) { function(argument); });
  return 0;
}

int add_status_handler(RankHost& rank, void (*function)(int, void*), void* argument) {
  rank.globals.exit_handlers.emplace_back([=](int status) { function(status, argument); });
  return 0;
}

int add_thread_exit_handler(RankHost& rank, void (*function)(void*), void* argument,
                            void* /*library*/) {
  rank.own.thread_exit_handlers.emplace_back([=](int /*status*/) { function(argument); });
  return 0;
}

int add_quick_exit_handler(RankHost& rank, void (*function)(void*), void* /*library*/) {
  rank.own.quick_exit_handlers.emplace_back([=](int /*status*/) { function(nullptr); });
  return 0;
}

/// The rank has run its own handlers, and the C library's list is long.
void skip_finalization(RankHost& /*rank*/, void* /*library*/) {}

// These print a message, and would then call the C library's exit directly.

void exit_as_caller(int status) {
  StandIn<::exit, end_rank<Ending::normal>, Serves{.children = true}>::call(status);
}

template <auto print>
void fail_with_list(int status, const char* format, std::va_list values) {
  print(format, values);
  exit_as_caller(status);
}

template <auto print>
void fail_with_values(int status, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  print(format, values);
  va_end(values);
  exit_as_caller(status);
}

/// For `error` and `error_at_line`, which return if the status is 0.
template <auto Real, class... Place>
struct ErrorReport {
  static void call(int status, int error_number, Place... place, const char* format, ...) {
    std::va_list values;
    va_start(values, format);
    char text[BUFSIZ];
    std::vsnprintf(text, sizeof text, format, values);
    va_end(values);
    Real(0, error_number, place..., "%s", text);
    if (status != 0) exit_as_caller(status);
  }
};

}  // namespace

StandInTable ending_stand_ins() {
  return {
      {"exit", stand_in<::exit, end_rank<Ending::normal>>()},
      {"quick_exit", stand_in<::quick_exit, end_rank<Ending::quick>>()},
      {"_exit", stand_in<::_exit, end_rank<Ending::immediate>>()},
      {"_Exit", stand_in<::_Exit, end_rank<Ending::immediate>>()},
      {"err", address_of(fail_with_values<::vwarn>)},
      {"errx", address_of(fail_with_values<::vwarnx>)},
      {"verr", address_of(fail_with_list<::vwarn>)},
      {"verrx", address_of(fail_with_list<::vwarnx>)},
      {"error", address_of(ErrorReport<::error>::call)},
      {"error_at_line", address_of(ErrorReport<::error_at_line, const char*, unsigned>::call)},
      {"on_exit", stand_in<::on_exit, add_status_handler>()},
      {"__cxa_atexit", stand_in<abi::__cxa_atexit, add_exit_handler>()},
      {"__cxa_thread_atexit", stand_in<abi::__cxa_thread_atexit, add_thread_exit_handler>()},
      {"__cxa_at_quick_exit", stand_in<__cxa_at_quick_exit, add_quick_exit_handler>()},
      {"__cxa_finalize", stand_in<abi::__cxa_finalize, skip_finalization>()},
  };
}

}  // namespace pollab::mpi
