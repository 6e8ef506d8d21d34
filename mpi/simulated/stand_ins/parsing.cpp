// Functions that remember how far they have read.
#include <getopt.h>
#include <unistd.h>

#include <cstring>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

extern "C" int __posix_getopt(int argc, char* const* argv, const char* letters) noexcept;

namespace pollab::mpi {
namespace {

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

char* read_token(RankHost& rank, char* text, const char* separators) {
  return strtok_r(text, separators, &rank.own.rest_of_tokens);
}

}  // namespace

StandInTable parsing_stand_ins() {
  return {
      {"getopt", stand_in<::getopt, read_short_option<::getopt>>()},
      {"__posix_getopt", stand_in<__posix_getopt, read_short_option<__posix_getopt>>()},
      {"getopt_long", stand_in<::getopt_long, read_long_option<::getopt_long>>()},
      {"getopt_long_only", stand_in<::getopt_long_only, read_long_option<::getopt_long_only>>()},
      {"strtok", stand_in<::strtok, read_token>()},
  };
}

}  // namespace pollab::mpi
