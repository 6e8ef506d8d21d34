// Which machine and which process a rank is.
#include <netdb.h>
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

}  // namespace

// Rank 0 has the real one. The others' are above any that Linux gives out, and far from those of
// another simulation on this machine, since programs name their files by them.
pid_t process_id_of(RankHost& rank) {
  constexpr std::int64_t lowest = 1 << 22;
  constexpr std::int64_t choices = std::numeric_limits<pid_t>::max() - lowest;
  constexpr std::int64_t golden_step = 1'324'625'651;
  if (rank.number() == 0) return getpid();
  return static_cast<pid_t>(lowest + (getpid() * golden_step + rank.number()) % choices);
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
  };
}

}  // namespace pollab::mpi
