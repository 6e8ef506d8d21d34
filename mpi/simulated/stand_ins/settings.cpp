// A process's settings: its folder, file mode mask, environment, locale and limits.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <exception>
#include <locale>
#include <new>

#include "pollab/mpi/simulated/stand_ins/stand_ins.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

/// Held open, so that it survives being renamed.
class Folder final : public ProcessState::Setting {
 public:
  ~Folder() override { close(held_); }

  void exchange() override {
    const int other = std::exchange(held_, open_current());
    if (held_ < 0 || fchdir(other) != 0) {
      RankHost::selected()->abort(1,
                                  "the simulator cannot keep each rank's current folder; raise "
                                  "`ulimit -n`, or give paths instead of changing folder");
    }
    close(other);
  }

 private:
  /// It must not take the number of a standard stream that the rank has closed.
  static int open_current() {
    const int lowest = open(".", O_PATH | O_CLOEXEC);
    if (lowest < 0 || lowest > STDERR_FILENO) return lowest;
    const int higher = fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(lowest);
    return higher;
  }

  int held_ = open_current();
};

/// For a function that sets a value and returns the one before.
template <auto swap, auto any_value>
struct Swapped final : ProcessState::Setting {
  Swapped() { swap(held); }
  void exchange() override { held = swap(held); }

  decltype(swap(any_value)) held = swap(any_value);
};

template <auto swap, auto any_value>
void* swapped() {
  return preceded<swap, claim<Swapped<swap, any_value>>>();
}

/// That of C and that of C++, since setting the second also sets the first.
struct Locale final : ProcessState::Setting {
  void exchange() override {
    const std::string name = std::exchange(c_name, std::setlocale(LC_ALL, nullptr));
    if (cxx != std::locale{}) cxx = std::locale::global(cxx);
    if (name != std::setlocale(LC_ALL, nullptr)) std::setlocale(LC_ALL, name.c_str());
  }

  std::string c_name = std::setlocale(LC_ALL, nullptr);
  std::locale cxx;
};

/// The C library's answer would last only until the next switch of ranks.
char* set_locale(RankHost& rank, int category, const char* name) {
  if (name != nullptr) rank.state.claim<Locale>();
  const char* answer = std::setlocale(category, name);
  return answer != nullptr ? (rank.own.locale_name = answer).data() : nullptr;
}

void move_environment_to(std::vector<char*>& place) {
  std::vector<char*> list;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    list.push_back(*entry);
  list.push_back(nullptr);
  place = std::move(list);
  environ = place.data();
}

/// `environ` is a watched variable, so it only has to point to a list of the rank's own.
void own_environment(RankHost& rank) {
  move_environment_to(rank.own.environment);
  for (const char* name : {"environ", "__environ"}) {
    if (void* copied = rank.globals.copy.copied_variable(name))
      *static_cast<char***>(copied) = environ;
  }
}

/// The C library changes the list in place, or moves it to a block that it will use again.
template <auto Real, class... Arguments>
int change_environment(RankHost& rank, Arguments... arguments) {
  own_environment(rank);
  const char* const zone = std::getenv("TZ");
  const int result = Real(arguments...);
  // Many functions read the new zone without a call of tzset.
  if (std::getenv("TZ") != zone) claim_time_zone(rank);
  own_environment(rank);
  return result;
}

int get_limit(RankHost& rank, __rlimit_resource_t resource, rlimit* limit) {
  if (const auto own = rank.own.limits.find(resource); own != rank.own.limits.end()) {
    *limit = own->second;
    return 0;
  }
  const int result = getrlimit(resource, limit);
  if (resource == RLIMIT_STACK) limit->rlim_cur = std::min(limit->rlim_max, rank.job.stack_bytes);
  return result;
}

/// A limit on the whole simulator would be met by all ranks together, and so far too soon.
int set_limit(RankHost& rank, __rlimit_resource_t resource, const rlimit* limit) {
  rlimit own{};
  rlimit real{};
  if (get_limit(rank, resource, &own) != 0 || getrlimit(resource, &real) != 0) return -1;
  if (limit->rlim_cur > limit->rlim_max || limit->rlim_max > own.rlim_max) {
    errno = limit->rlim_cur > limit->rlim_max ? EINVAL : EPERM;
    return -1;
  }
  rank.own.limits[resource] = *limit;
  if (resource == RLIMIT_STACK) {
    if (limit->rlim_cur > own.rlim_cur)
      rank.warn("stack", "setrlimit cannot enlarge a simulated stack; raise platform.stack_bytes.");
  } else if (limit->rlim_cur >= real.rlim_cur || resource == RLIMIT_CORE) {
    real.rlim_cur = limit->rlim_cur;
    return setrlimit(resource, &real);
  } else {
    rank.warn("limits", std::string{"a limit that it lowered with setrlimit is not enforced, since "
                                    "all simulated ranks share one process; "} +
                            real_processes_remedy + ".");
  }
  return 0;
}

}  // namespace

void watch_environment() {
  // After a setenv it lies in the C library's block, which the next one resizes.
  static std::vector<char*> first_environment;
  move_environment_to(first_environment);
  ProcessState::watch_variable(environ);
}

StandInTable setting_stand_ins() {
  constexpr int (*set_variable)(RankHost&, const char*, const char*, int) =
      change_environment<::setenv>;
  constexpr int (*put_variable)(RankHost&, char*) = change_environment<::putenv>;
  constexpr int (*unset_variable)(RankHost&, const char*) = change_environment<::unsetenv>;
  constexpr int (*clear_variables)(RankHost&) = change_environment<::clearenv>;
  return {
      {"chdir", preceded<::chdir, claim<Folder>>()},
      {"fchdir", preceded<::fchdir, claim<Folder>>()},
      {"umask", swapped<::umask, mode_t{0}>()},
      {"uselocale", swapped<::uselocale, locale_t{}>()},
      {"_ZSt13set_terminatePFvvE", swapped<std::set_terminate, std::terminate_handler{}>()},
      {"_ZSt15set_new_handlerPFvvE", swapped<std::set_new_handler, std::new_handler{}>()},
      {"setlocale", stand_in_unless_forked<::setlocale, set_locale>()},
      {"_ZNSt6locale6globalERKS_", preceded<std::locale::global, claim<Locale>>()},
      {"setenv", stand_in<::setenv, set_variable>()},
      {"putenv", stand_in<::putenv, put_variable>()},
      {"unsetenv", stand_in<::unsetenv, unset_variable>()},
      {"clearenv", stand_in<::clearenv, clear_variables>()},
      {"getrlimit", stand_in_unless_forked<::getrlimit, get_limit>()},
      {"getrlimit64", stand_in_unless_forked<::getrlimit, get_limit>()},
      {"setrlimit", stand_in_unless_forked<::setrlimit, set_limit>()},
      {"setrlimit64", stand_in_unless_forked<::setrlimit, set_limit>()},
  };
}

}  // namespace pollab::mpi
