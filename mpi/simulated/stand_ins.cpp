#include "pollab/mpi/simulated/stand_ins.hpp"

#include <cxxabi.h>
#include <getopt.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>
#include <new>

#include "pollab/mpi/simulated/rank_host.hpp"

extern "C" void* __tls_get_addr(void* index);
extern "C" int __posix_getopt(int argc, char* const* argv, const char* letters) noexcept;

namespace pollab::mpi {
namespace {

using std::chrono::duration_cast;
using std::chrono::microseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

/// Every run starts on 1 January 2000, so that one which seeds from the time repeats.
constexpr seconds calendar_start{946'684'800};

/// Calls `Simulated` for a rank, and `Real` on a thread that the program started itself.
template <auto Real, auto Simulated>
struct StandIn;

template <auto Real, class Result, class... Arguments, Result (*Simulated)(RankHost&, Arguments...)>
struct StandIn<Real, Simulated> {
  static Result call(Arguments... arguments) {
    RankHost* rank = RankHost::running();
    return rank != nullptr ? Simulated(*rank, arguments...) : Real(arguments...);
  }
  static Result call_unless_forked(Arguments... arguments) {
    return RankHost::is_forked_child() ? Real(arguments...) : call(arguments...);
  }
};

template <auto Real, auto Simulated>
void* stand_in() {
  return reinterpret_cast<void*>(StandIn<Real, Simulated>::call);
}

/// For clocks and sleeps. A forked child keeps its rank's state, but runs in host time.
template <auto Real, auto Simulated>
void* timed_stand_in() {
  return reinterpret_cast<void*>(StandIn<Real, Simulated>::call_unless_forked);
}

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

// Clocks.

nanoseconds read_time(RankHost& rank, clockid_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    return duration_cast<nanoseconds>(rank.cpu_time());
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return duration_cast<nanoseconds>(rank.now()) + (is_calendar ? calendar_start : seconds{0});
}

timeval as_timeval(nanoseconds time) {
  return {time / seconds{1}, time % seconds{1} / microseconds{1}};
}

int get_clock(RankHost& rank, clockid_t clock, timespec* reading) {
  const nanoseconds time = read_time(rank, clock);
  *reading = {time / seconds{1}, (time % seconds{1}).count()};
  return 0;
}

int get_timespec(RankHost& rank, timespec* reading, int base) {
  get_clock(rank, CLOCK_REALTIME, reading);
  return base;
}

int get_time_of_day(RankHost& rank, timeval* reading, void* /*zone*/) {
  if (reading != nullptr) *reading = as_timeval(read_time(rank, CLOCK_REALTIME));
  return 0;
}

std::time_t get_seconds(RankHost& rank, std::time_t* copy) {
  const std::time_t time = read_time(rank, CLOCK_REALTIME) / seconds{1};
  if (copy != nullptr) *copy = time;
  return time;
}

std::clock_t get_ticks(RankHost& rank) {
  static_assert(CLOCKS_PER_SEC == std::micro::den);
  return rank.cpu_time() / microseconds{1};
}

int get_usage(RankHost& rank, __rusage_who_t who, rusage* usage) {
  const int result = getrusage(who, usage);
  if (result != 0 || who == RUSAGE_CHILDREN) return result;
  usage->ru_utime = as_timeval(read_time(rank, CLOCK_PROCESS_CPUTIME_ID));
  usage->ru_stime = {};
  return 0;
}

std::clock_t get_process_times(RankHost& rank, tms* used) {
  const nanoseconds tick = nanoseconds{seconds{1}} / sysconf(_SC_CLK_TCK);
  if (used != nullptr) *used = {.tms_utime = rank.cpu_time() / tick};
  return rank.now() / tick;
}

template <class Clock, clockid_t clock>
typename Clock::time_point get_time_point(RankHost& rank) {
  return typename Clock::time_point{read_time(rank, clock)};
}

// Sleeps.

/// The fabric refuses what passes the end of simulated time, but a longer sleep would overflow
/// first.
void sleep_for(RankHost& rank, std::chrono::duration<double> duration) {
  if (duration > std::chrono::days{30}) rank.abort(1, "it sleeps for more than 30 days");
  if (duration.count() > 0) rank.sleep(std::chrono::round<Picoseconds>(duration));
}

int sleep_on_clock(RankHost& rank, clockid_t clock, int flags, const timespec* time,
                   timespec* /*left*/) {
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= std::nano::den) return EINVAL;
  const nanoseconds start = (flags & TIMER_ABSTIME) != 0 ? read_time(rank, clock) : nanoseconds{0};
  const std::chrono::duration<double> whole = seconds{time->tv_sec} - duration_cast<seconds>(start);
  sleep_for(rank, whole + (nanoseconds{time->tv_nsec} - start % seconds{1}));
  return 0;
}

int sleep_nanoseconds(RankHost& rank, const timespec* duration, timespec* left) {
  const int error = sleep_on_clock(rank, CLOCK_MONOTONIC, 0, duration, left);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

template <class Result, class Unit>
Result sleep_units(RankHost& rank, unsigned count) {
  sleep_for(rank, Unit{count});
  return 0;
}

int sleep_thread(RankHost& rank, const timespec* duration, timespec* left) {
  constexpr int failed = -2;  // -1 would mean a signal.
  return sleep_nanoseconds(rank, duration, left) == 0 ? 0 : failed;
}

// With no descriptors to watch, these two are old ways to sleep.

int sleep_or_select(RankHost& rank, int count, fd_set* reading, fd_set* writing, fd_set* failing,
                    timeval* timeout) {
  const bool watches =
      count != 0 && (reading != nullptr || writing != nullptr || failing != nullptr);
  if (watches || timeout == nullptr) return select(count, reading, writing, failing, timeout);
  sleep_for(rank, std::chrono::duration<double>{timeout->tv_sec} + microseconds{timeout->tv_usec});
  *timeout = {};
  return 0;
}

int sleep_or_poll(RankHost& rank, pollfd* watched, nfds_t count, int timeout_ms) {
  if (count > 0 || timeout_ms < 0) return poll(watched, count, timeout_ms);
  sleep_for(rank, std::chrono::milliseconds{timeout_ms});
  return 0;
}

// Random numbers, in the sequences that a process would draw.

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

// The heap.

void* new_one(std::size_t bytes) {
  return operator new(bytes);
}
void* new_array(std::size_t bytes) {
  return operator new[](bytes);
}
void delete_one(void* block) {
  operator delete(block);
}
void delete_array(void* block) {
  operator delete[](block);
}

template <auto make, RankHeap::Release release>
void* allocate(RankHost& rank, std::size_t bytes) {
  const RankHeap::Order order{.bytes = bytes, .release = release};
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? kept : rank.heap.note_new(make(bytes), order);
}

void* allocate_zeroed(RankHost& rank, std::size_t count, std::size_t item_bytes) {
  RankHeap::Order order{.release = ::free};
  if (__builtin_mul_overflow(count, item_bytes, &order.bytes)) return calloc(count, item_bytes);
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? std::memset(kept, 0, order.bytes)
                         : rank.heap.note_new(calloc(count, item_bytes), order);
}

void* allocate_aligned(RankHost& rank, std::size_t alignment, std::size_t bytes) {
  const RankHeap::Order order{bytes, alignment, ::free};
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? kept : rank.heap.note_new(aligned_alloc(alignment, bytes), order);
}

int allocate_aligned_into(RankHost& rank, void** block, std::size_t alignment, std::size_t bytes) {
  const RankHeap::Order order{bytes, alignment, ::free};
  if (void* kept = rank.heap.reuse(order)) {
    *block = kept;
    return 0;
  }
  const int error = posix_memalign(block, alignment, bytes);
  if (error == 0) rank.heap.note_new(*block, order);
  return error;
}

void* reallocate(RankHost& rank, void* block, std::size_t bytes) {
  if (block == nullptr) return allocate<::malloc, ::free>(rank, bytes);
  rank.heap.note_leaving(block);
  return rank.heap.note_new(realloc(block, bytes), {.bytes = bytes, .release = ::free});
}

/// A sized delete also says how large the block is, which a reused one may exceed.
template <RankHeap::Release release, class... Size>
void deallocate(RankHost& rank, void* block, Size... /*bytes*/) {
  rank.heap.free(block, release);
}

template <RankHeap::Release release>
void drop_size(void* block, std::size_t /*bytes*/) {
  release(block);
}

template <RankHeap::Release release>
constexpr void (*deallocate_plain)(RankHost&, void*) = deallocate<release>;
template <RankHeap::Release release>
constexpr void (*deallocate_sized)(RankHost&, void*, std::size_t) = deallocate<release>;

int unmap(RankHost& rank, void* address, std::size_t bytes) {
  rank.heap.note_leaving({static_cast<const std::byte*>(address), bytes});
  return munmap(address, bytes);
}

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

}  // namespace

void* find_stand_in(std::string_view symbol) {
  using Steady = std::chrono::steady_clock;
  using System = std::chrono::system_clock;
  static const std::map<std::string_view, void*> stand_ins{
      {"exit", stand_in<::exit, end_rank<true>>()},
      {"_exit", stand_in<::_exit, end_rank<false>>()},
      {"_Exit", stand_in<::_Exit, end_rank<false>>()},
      {"__cxa_atexit", stand_in<abi::__cxa_atexit, add_exit_handler>()},
      {"__cxa_thread_atexit", stand_in<abi::__cxa_thread_atexit, add_thread_exit_handler>()},
      {"__cxa_finalize", stand_in<abi::__cxa_finalize, skip_finalization>()},
      {"clock_gettime", timed_stand_in<::clock_gettime, get_clock>()},
      {"timespec_get", timed_stand_in<::timespec_get, get_timespec>()},
      {"gettimeofday", timed_stand_in<::gettimeofday, get_time_of_day>()},
      {"time", timed_stand_in<::time, get_seconds>()},
      {"clock", timed_stand_in<::clock, get_ticks>()},
      {"getrusage", timed_stand_in<::getrusage, get_usage>()},
      {"times", timed_stand_in<::times, get_process_times>()},
      {"_ZNSt6chrono3_V212steady_clock3nowEv",
       timed_stand_in<Steady::now, get_time_point<Steady, CLOCK_MONOTONIC>>()},
      {"_ZNSt6chrono3_V212system_clock3nowEv",
       timed_stand_in<System::now, get_time_point<System, CLOCK_REALTIME>>()},
      {"sleep", timed_stand_in<::sleep, sleep_units<unsigned, seconds>>()},
      {"usleep", timed_stand_in<::usleep, sleep_units<int, microseconds>>()},
      {"nanosleep", timed_stand_in<::nanosleep, sleep_nanoseconds>()},
      {"clock_nanosleep", timed_stand_in<::clock_nanosleep, sleep_on_clock>()},
      {"thrd_sleep", timed_stand_in<::thrd_sleep, sleep_thread>()},
      {"select", timed_stand_in<::select, sleep_or_select>()},
      {"poll", timed_stand_in<::poll, sleep_or_poll>()},
      {"srand", stand_in<::srand, seed_random>()},
      {"srandom", stand_in<::srandom, seed_random>()},
      {"rand", stand_in<::rand, draw_random<int>>()},
      {"random", stand_in<::random, draw_random<long>>()},
      {"srand48", stand_in<::srand48, seed_random48>()},
      {"drand48", stand_in<::drand48, draw_random48<double, drand48_r>>()},
      {"lrand48", stand_in<::lrand48, draw_random48<long, lrand48_r>>()},
      {"mrand48", stand_in<::mrand48, draw_random48<long, mrand48_r>>()},
      {"malloc", stand_in<::malloc, allocate<::malloc, ::free>>()},
      {"calloc", stand_in<::calloc, allocate_zeroed>()},
      {"aligned_alloc", stand_in<::aligned_alloc, allocate_aligned>()},
      {"posix_memalign", stand_in<::posix_memalign, allocate_aligned_into>()},
      {"realloc", stand_in<::realloc, reallocate>()},
      {"free", stand_in<::free, deallocate_plain<::free>>()},
      {"munmap", stand_in<::munmap, unmap>()},
      {"_Znwm", stand_in<new_one, allocate<new_one, delete_one>>()},
      {"_Znam", stand_in<new_array, allocate<new_array, delete_array>>()},
      {"_ZdlPv", stand_in<delete_one, deallocate_plain<delete_one>>()},
      {"_ZdaPv", stand_in<delete_array, deallocate_plain<delete_array>>()},
      {"_ZdlPvm", stand_in<drop_size<delete_one>, deallocate_sized<delete_one>>()},
      {"_ZdaPvm", stand_in<drop_size<delete_array>, deallocate_sized<delete_array>>()},
      {"getopt", stand_in<::getopt, read_short_option<::getopt>>()},
      {"__posix_getopt", stand_in<__posix_getopt, read_short_option<__posix_getopt>>()},
      {"getopt_long", stand_in<::getopt_long, read_long_option<::getopt_long>>()},
      {"getopt_long_only", stand_in<::getopt_long_only, read_long_option<::getopt_long_only>>()},
      {"__tls_get_addr", stand_in<__tls_get_addr, find_thread_local>()},
      {"fclose", stand_in<::fclose, close_stream>()},
      {"_ZNSt8ios_base15sync_with_stdioEb", reinterpret_cast<void*>(stay_synchronized)},
  };
  const auto found = stand_ins.find(symbol);
  return found != stand_ins.end() ? found->second : nullptr;
}

}  // namespace pollab::mpi
