// The C library's random numbers, in the sequences that a process would draw.
#include <cstdlib>
#include <mutex>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

/// A rank's threads share its sequence, and so have to take turns, as they do in the C library.
template <auto Real, auto Simulated>
struct InTurn;

template <auto Real, class Result, class... Arguments, Result (*Simulated)(RankHost&, Arguments...)>
struct InTurn<Real, Simulated> {
  static Result call(RankHost& rank, Arguments... arguments) {
    std::unique_lock held{rank.own.random_lock, std::defer_lock};
    if (rank.has_started_threads) held.lock();
    return Simulated(rank, arguments...);
  }
};

template <auto Real, auto Simulated>
void* in_turn() {
  return stand_in<Real, InTurn<Real, Simulated>::call, Serves{.helpers = true, .children = true}>();
}

random_data* generator_of(RankHost& rank) {
  auto& random = rank.own.random;
  if (!random) {
    random = std::make_unique<RankHost::Private::Random>();
    initstate_r(1, random->table, sizeof random->table, &random->generator);
  }
  return &random->generator;
}

void seed_random(RankHost& rank, unsigned seed) {
  srandom_r(seed, generator_of(rank));
}

template <class Result>
Result draw_random(RankHost& rank) {
  std::int32_t value = 0;
  random_r(generator_of(rank), &value);
  return value;
}

void seed_random48(RankHost& rank, long seed) {
  srand48_r(seed, &rank.own.random48);
}

template <class Result, auto draw>
Result draw_random48(RankHost& rank) {
  Result value = 0;
  draw(&rank.own.random48, &value);
  return value;
}

/// glibc keeps a table's kind in the word before its numbers.
char* table_in_use(RankHost& rank) {
  return reinterpret_cast<char*>(generator_of(rank)->state - 1);
}

char* begin_table(RankHost& rank, unsigned seed, char* table, std::size_t bytes) {
  char* earlier = table_in_use(rank);
  return initstate_r(seed, table, bytes, generator_of(rank)) == 0 ? earlier : nullptr;
}

char* resume_table(RankHost& rank, char* table) {
  char* earlier = table_in_use(rank);
  return setstate_r(table, generator_of(rank)) == 0 ? earlier : nullptr;
}

unsigned short* set_all_48_bits(RankHost& rank, unsigned short* seed) {
  seed48_r(seed, &rank.own.random48);
  return rank.own.random48.__old_x;
}

void set_congruence(RankHost& rank, unsigned short* parameters) {
  lcong48_r(parameters, &rank.own.random48);
}

}  // namespace

StandInTable random_stand_ins() {
  return {
      {"srand", in_turn<::srand, seed_random>()},
      {"srandom", in_turn<::srandom, seed_random>()},
      {"rand", in_turn<::rand, draw_random<int>>()},
      {"random", in_turn<::random, draw_random<long>>()},
      {"srand48", in_turn<::srand48, seed_random48>()},
      {"drand48", in_turn<::drand48, draw_random48<double, drand48_r>>()},
      {"lrand48", in_turn<::lrand48, draw_random48<long, lrand48_r>>()},
      {"mrand48", in_turn<::mrand48, draw_random48<long, mrand48_r>>()},
      {"initstate", in_turn<::initstate, begin_table>()},
      {"setstate", in_turn<::setstate, resume_table>()},
      {"seed48", in_turn<::seed48, set_all_48_bits>()},
      {"lcong48", in_turn<::lcong48, set_congruence>()},
  };
}

}  // namespace pollab::mpi
