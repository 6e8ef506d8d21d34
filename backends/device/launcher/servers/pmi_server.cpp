#include "pollab/backends/device/launcher/servers/pmi_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>

namespace pollab::device {
namespace {

/// Of a line such as "cmd=get key=a". Empty if it has none.
std::string field_of(const std::string& line, const std::string& name) {
  const std::size_t at = (" " + line).find(" " + name + "=");
  if (at == std::string::npos) return "";
  const std::string rest = line.substr(at + name.size() + 1);
  // A value comes last, and may hold spaces.
  return name == "value" ? rest : rest.substr(0, rest.find(' '));
}

/// A run of consecutive ranks goes to each node in turn, and the pattern repeats.
std::string process_mapping(const JobShape& shape) {
  Rank run = 1;
  while (run < shape.ranks() && shape.layout.node_of(run) == 0) ++run;
  return fmt::format("(vector,(0,{},{}))", shape.layout.nodes(), run);
}

}  // namespace

PmiServer::PmiServer(const JobShape& shape)
    : shape_(shape),
      clients_(shape.parts.size()),
      values_{{"PMI_process_mapping", process_mapping(shape)}} {}

Descriptor PmiServer::connect(Rank rank) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  clients_.at(static_cast<std::size_t>(rank)).socket = Descriptor{ends[0]};
  return Descriptor{ends[1]};
}

std::optional<Launcher::Abort> PmiServer::settle(Rank rank) {
  Client& client = clients_.at(static_cast<std::size_t>(rank));
  read_available(client.socket, client.unanswered);
  for (std::size_t end = 0; (end = client.unanswered.find('\n')) != std::string::npos;) {
    const std::string request = client.unanswered.substr(0, end);
    client.unanswered.erase(0, end + 1);
    if (auto abort = answer(rank, request)) return abort;
  }
  return std::nullopt;
}

std::optional<Launcher::Abort> PmiServer::answer(Rank rank, const std::string& request) {
  const std::string command = field_of(request, "cmd");
  if (command == "get") {
    reply(rank, look_up(field_of(request, "key")));
  } else if (command == "put") {
    values_[field_of(request, "key")] = field_of(request, "value");
    reply(rank, "cmd=put_result rc=0 msg=success");
  } else if (command == "barrier_in") {
    enter_barrier();
  } else if (command == "init" && field_of(request, "pmi_version") == "1") {
    reply(rank, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  } else if (command == "finalize") {
    reply(rank, "cmd=finalize_ack");
  } else if (command == "abort") {
    return aborted_by(rank, std::atoi(field_of(request, "exitcode").c_str()));
  } else if (const std::string fact = describe(rank, command); !fact.empty()) {
    reply(rank, fact);
  } else {
    return Launcher::Abort{fmt::format(
        "rank {} asked the launcher for \"{:.80}\". It speaks PMIx and PMI-1, and neither spawns "
        "ranks nor publishes names",
        rank, request)};
  }
  return std::nullopt;
}

std::string PmiServer::describe(Rank rank, const std::string& command) const {
  if (command == "get_maxes") return "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024";
  if (command == "get_my_kvsname") return fmt::format("cmd=my_kvsname kvsname={}", job_name);
  if (command == "get_appnum") return fmt::format("cmd=appnum appnum={}", shape_.part_of(rank));
  if (command == "get_universe_size")
    return fmt::format("cmd=universe_size size={}", shape_.ranks());
  return "";
}

std::string PmiServer::look_up(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return "cmd=get_result rc=-1 msg=key_not_found value=unknown";
  return "cmd=get_result rc=0 msg=success value=" + found->second;
}

void PmiServer::enter_barrier() {
  if (++in_barrier_ < shape_.ranks()) return;
  in_barrier_ = 0;
  for (Rank rank = 0; rank < shape_.ranks(); ++rank) reply(rank, "cmd=barrier_out");
}

void PmiServer::reply(Rank rank, const std::string& line) {
  // A client reads each answer before it asks again, so there is always room.
  write_available(clients_.at(static_cast<std::size_t>(rank)).socket, line + '\n');
}

}  // namespace pollab::device
