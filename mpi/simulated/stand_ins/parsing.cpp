// Functions that remember how far they have read.
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

extern "C" int __posix_getopt(int argc, char* const* argv, const char* letters) noexcept;

namespace pollab::mpi {
namespace {

using OptionScan = RankHost::Private::OptionScan;

/// The rank whose scan the C library remembers.
const RankHost* last_option_reader = nullptr;

/// Starts afresh, and makes the scan's calls so far again, in silence and on a copy of its words.
template <auto Real, class... Rest>
void replay(const OptionScan& scan, const char* letters, Rest... rest) {
  std::vector<char*> words = scan.first_order;
  const auto count = static_cast<int>(words.size());
  opterr = 0;
  optind = 0;
  static_cast<void>(Real(std::min(count, 1), words.data(), letters, rest...));
  for (const int index : scan.index_at_each_call) {
    optind = index;
    static_cast<void>(Real(count, words.data(), letters, rest...));
  }
}

template <auto Real>
void resume(const OptionScan& scan, const char* letters) {
  replay<Real>(scan, letters);
}

/// A replay must not set the program's flags again.
template <auto Real>
void resume(const OptionScan& scan, const char* letters, const option* options, int* /*found*/) {
  std::vector<option> inert;
  for (const option* one = options; one != nullptr && one->name != nullptr; ++one)
    inert.push_back({one->name, one->has_arg, nullptr, one->val});
  inert.push_back({});
  replay<Real>(scan, letters, options != nullptr ? inert.data() : nullptr, nullptr);
}

template <auto Real, class... Rest>
int read_option(RankHost& rank, int argc, char* const* argv, const char* letters, Rest... rest) {
  const OptionVariables own = rank.globals.copy.option_variables();
  const bool is_first = !std::exchange(rank.own.has_read_options, true);
  const int index = is_first && rank.job.shares_globals ? 0 : *own.index;
  OptionScan& scan = rank.own.option_scan;
  const bool starts = scan.argv != argv || index < scan.next_index;
  if (starts) scan = {.argv = argv, .first_order = std::vector<char*>(argv, argv + argc)};
  if (std::exchange(last_option_reader, &rank) != &rank || starts)
    resume<Real>(scan, letters, rest...);
  optind = scan.index_at_each_call.emplace_back(index);
  opterr = *own.reports_errors;
  const int letter = Real(argc, argv, letters, rest...);
  *own.index = scan.next_index = optind;
  if (letter == -1) scan = {};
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
