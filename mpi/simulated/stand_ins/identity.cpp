// Which machine and which process a rank is.
#include <netdb.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <limits>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

extern "C" int __gethostname_chk(char* name, std::size_t bytes, std::size_t room) noexcept;

namespace pollab::mpi {
namespace {

template <class... Room>
int get_host_name(RankHost& rank, char* name, std::size_t bytes, Room... /*room*/) {
  const std::string own = rank.node_name();
  const std::size_t copied = own.copy(name, bytes);
  if (copied < bytes) return name[copied] = 0;
  errno = ENAMETOOLONG;
  return -1;
}

int describe_machine(RankHost& rank, utsname* machine) {
  const int result = uname(machine);
  return result == 0 ? get_host_name(rank, machine->nodename, sizeof machine->nodename) : result;
}

long get_host_id(RankHost& rank) {
  return rank.node() + 1;
}

/// Every simulated node is this machine.
const char* real_host(const char* name) {
  const bool is_node = name != nullptr && std::string_view{name}.starts_with(RankHost::node_prefix);
  if (!is_node) return name;
  const std::string_view number = name + RankHost::node_prefix.size();
  return !number.empty() && number.find_first_not_of("0123456789") == number.npos ? "localhost"
                                                                                  : name;
}

int find_addresses(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  return getaddrinfo(real_host(name), service, hints, found);
}

hostent* find_host(const char* name) {
  return gethostbyname(real_host(name));
}

// Rank 0 has the real process ID. The others' are above any that Linux gives out, and far from
// those of another simulation on this machine, since programs name their files by them.
constexpr std::int64_t lowest_invented_id = 1 << 22;
constexpr std::int64_t invented_ids = std::numeric_limits<pid_t>::max() - lowest_invented_id;

std::int64_t start_of_invented_ids() {
  constexpr std::int64_t golden_step = 1'324'625'651;
  return getpid() * golden_step % invented_ids;
}

template <auto Real, class... Rest>
int ask_about_process(RankHost& rank, pid_t process, Rest... rest) {
  return Real(real_process_id(rank, process), rest...);
}

template <auto Real, class... Rest>
void* by_real_id() {
  constexpr int (*ask)(RankHost&, pid_t, Rest...) = ask_about_process<Real>;
  return stand_in_on_any_thread<Real, ask>();
}

int get_priority(RankHost& rank, __priority_which_t kind, id_t who) {
  if (kind == PRIO_PROCESS) who = static_cast<id_t>(real_process_id(rank, static_cast<pid_t>(who)));
  return getpriority(kind, who);
}

}  // namespace

pid_t process_id_of(RankHost& rank) {
  if (rank.number() == 0) return getpid();
  return static_cast<pid_t>(lowest_invented_id +
                            (start_of_invented_ids() + rank.number()) % invented_ids);
}

pid_t real_process_id(RankHost& rank, pid_t process) {
  if (process < lowest_invented_id) return process;
  const std::int64_t number =
      (process - lowest_invented_id - start_of_invented_ids() + invented_ids) % invented_ids;
  return number < rank.job_size() ? getpid() : process;
}

StandInTable identity_stand_ins() {
  constexpr Serves everyone{.helpers = true, .children = true};
  constexpr int (*get_name)(RankHost&, char*, std::size_t) = get_host_name;
  constexpr int (*get_checked_name)(RankHost&, char*, std::size_t, std::size_t) = get_host_name;
  return {
      {"gethostname", stand_in<::gethostname, get_name, everyone>()},
      {"__gethostname_chk", stand_in<__gethostname_chk, get_checked_name, everyone>()},
      {"uname", stand_in<::uname, describe_machine, everyone>()},
      {"gethostid", stand_in<::gethostid, get_host_id, everyone>()},
      {"getaddrinfo", address_of(find_addresses)},
      {"gethostbyname", address_of(find_host)},
      {"getpid", stand_in_on_any_thread<::getpid, process_id_of>()},
      {"getpgid", by_real_id<::getpgid>()},
      {"getsid", by_real_id<::getsid>()},
      {"getpriority", stand_in_on_any_thread<::getpriority, get_priority>()},
      {"sched_getaffinity", by_real_id<::sched_getaffinity, std::size_t, cpu_set_t*>()},
      {"sched_getparam", by_real_id<::sched_getparam, sched_param*>()},
      {"sched_getscheduler", by_real_id<::sched_getscheduler>()},
  };
}

}  // namespace pollab::mpi
