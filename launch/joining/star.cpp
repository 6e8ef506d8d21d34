#include "pollab/launch/joining/star.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <sstream>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/joining/process_manager.hpp"
#include "pollab/launch/joining/tcp.hpp"
#include "pollab/launch/placement.hpp"

namespace pollab::launch {
namespace {

constexpr std::chrono::seconds handshake_time{5};

/// How to reach the lead. Only the job's processes learn it, so the password keeps others out.
struct Invitation {
  std::string machine;
  std::string password;
  int port = 0;
  std::vector<std::string> addresses;

  static Invitation from(std::string text) {
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream words{text};
    Invitation invitation;
    words >> invitation.machine >> invitation.password >> invitation.port;
    for (std::string address; words >> address;) invitation.addresses.push_back(address);
    return invitation;
  }
  [[nodiscard]] std::string text() const {
    std::string text = machine + "," + password + "," + std::to_string(port);
    for (const std::string& address : addresses) {
      if (text.size() + address.size() < longest_broadcast) text += "," + address;
    }
    return text;
  }
};

std::string new_password() {
  std::random_device random;
  std::string password;
  while (password.size() < 40) password += static_cast<char>('a' + random() % 26);
  return password;
}

/// A job on one machine opens no port to the network.
std::string address_to_listen_on(Rank processes) {
  if (std::string chosen = environment_value("POLLAB_LEAD_ADDRESS"); !chosen.empty()) return chosen;
  // In this order, since an mpirun inherits the variable of the Slurm step that its shell runs in.
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    if (const std::string local = environment_value(name); !local.empty())
      return local == std::to_string(processes) ? loopback_address : every_address;
  }
  return environment_value("SLURM_STEP_NUM_NODES") == "1" ? loopback_address : every_address;
}

/// Takes a process's greeting, and says whether it gave one.
bool seat_caller(Star& star, std::vector<std::string>& machines, Descriptor connection) {
  keep_alive(connection);
  Remote remote{Socket{std::move(connection)}};
  const ControlMessage greeting = remote.receive();
  if (greeting.kind == ControlMessage::Kind::lost) return false;
  const auto process = static_cast<std::size_t>(greeting.number);
  if (process >= machines.size() || !machines[process].empty()) {
    throw InputError{"process number " + std::to_string(process) +
                     " is repeated or too high; give each its own POLLAB_PROCESS"};
  }
  machines[process] = greeting.parts.at(0);
  star.remotes[process] = std::move(remote);
  return true;
}

void check_descriptors(Rank processes) {
  constexpr long spare = 64;
  const long limit = sysconf(_SC_OPEN_MAX);
  if (limit < 0 || processes + spare <= limit) return;
  throw InputError{"the first launched process needs " + std::to_string(processes + spare) +
                   " open files, and may have " + std::to_string(limit) +
                   "; ask for a higher hard limit (`ulimit -n -H`), or launch fewer processes"};
}

/// Returns the name of each process's machine.
std::vector<std::string> gather_processes(Star& star, ProcessManager& manager) {
  check_descriptors(star.allocation.processes);
  const auto processes = static_cast<std::size_t>(star.allocation.processes);
  const std::string address = address_to_listen_on(star.allocation.processes);
  Descriptor listener = listen_on(address);
  const Invitation invitation{machine_name(), new_password(), port_of(listener),
                              address == every_address ? own_addresses() : std::vector{address}};
  Lobby lobby{std::move(listener), invitation.password};
  manager.broadcast(invitation.text());

  star.remotes.resize(processes);
  std::vector<std::string> machines(processes);
  machines.front() = invitation.machine;
  const auto deadline = std::chrono::steady_clock::now() + joining_time;
  for (std::size_t joined = 1; joined < processes;) {
    if (std::chrono::steady_clock::now() > deadline) {
      const auto missing = std::find(machines.begin(), machines.end(), "") - machines.begin();
      throw InputError{"launched process " + std::to_string(missing) +
                       " did not connect to the first; see its messages, and check the firewall"};
    }
    for (Descriptor& connection : lobby.admit()) {
      if (seat_caller(star, machines, std::move(connection))) ++joined;
    }
  }

  std::map<std::string, std::int32_t> numbers;
  star.machine_of.clear();
  for (const std::string& machine : machines)
    star.machine_of.push_back(numbers.try_emplace(machine, numbers.size()).first->second);
  return machines;
}

std::vector<std::string> addresses_to_try(const Invitation& invitation) {
  std::vector<std::string> addresses = invitation.addresses;
  if (invitation.machine == machine_name()) {
    addresses.insert(addresses.begin(), loopback_address);
  } else {
    // Such as a container bridge's, which every node has.
    for (const std::string& own : own_addresses()) std::erase(addresses, own);
  }
  return addresses;
}

/// Thousands may call at once, and the kernel ignores those that its queue has no room for.
Descriptor reach_lead(const Invitation& invitation) {
  constexpr int rounds = 6;
  const std::vector<std::string> addresses = addresses_to_try(invitation);
  bool unanswered = true;
  for (int round = 0; round < rounds && std::exchange(unanswered, false); ++round) {
    for (const std::string& address : addresses) {
      Descriptor connection = connect_to(address, invitation.port, handshake_time);
      if (connection.is_open()) return connection;
      unanswered |= errno == EINPROGRESS;
    }
  }
  std::string tried;
  for (const std::string& address : addresses) tried += " " + address;
  throw InputError{"cannot reach the first launched process on TCP port " +
                   std::to_string(invitation.port) + " (tried:" + tried +
                   "); set POLLAB_LEAD_ADDRESS to an address of its node that all nodes reach"};
}

void call_lead(Star& star, ProcessManager& manager) {
  const Invitation invitation = Invitation::from(manager.broadcast({}));
  Descriptor connection = reach_lead(invitation);
  send(connection.number(), invitation.password.data(), invitation.password.size(), MSG_NOSIGNAL);
  keep_alive(connection);
  star.remotes.emplace_back(Socket{std::move(connection)})
      .send({.number = star.allocation.process, .parts = {machine_name()}});
}

ControlMessage hear_process(Star& star, std::size_t process) {
  ControlMessage heard = star.remotes[process].receive();
  if (heard.kind != ControlMessage::Kind::lost) return heard;
  throw InputError{"launched process " + std::to_string(process) +
                   " gave up, was killed or was cut off; see its messages"};
}

/// The first process of each machine describes it.
void gather_topologies(Star& star, const std::vector<std::string>& machines) {
  const std::vector<std::int32_t>& machine_of = star.machine_of;
  if (!star.allocation.is_lead()) {
    const auto own = machine_of.begin() + star.allocation.process;
    if (std::find(machine_of.begin(), own, *own) == own)
      star.remotes.front().send(Topology::of_this_machine().message());
    return;
  }
  star.topologies[machines.front()] = Topology::of_this_machine();
  for (std::size_t process = 1; process < machines.size(); ++process) {
    if (star.topologies.contains(machines[process])) continue;
    star.topologies[machines[process]] = Topology::from(hear_process(star, process));
  }
}

Star join_star() {
  Star star;
  std::unique_ptr<ProcessManager> manager = join_launcher();
  if (manager != nullptr) star.allocation = manager->allocation;
  if (!star.allocation.launched()) return star;

  allow_many_descriptors();
  std::vector<std::string> machines;
  if (star.allocation.is_lead()) {
    machines = gather_processes(star, *manager);
  } else {
    call_lead(star, *manager);
  }
  const ControlMessage heard = star.broadcast({.parts = {Placement{star.machine_of}.encode()}});
  if (star.broken) throw InputError{"the first launched process gave up; see its messages"};
  star.machine_of = Placement::decode(heard.parts.at(0)).node_of;
  manager.reset();
  gather_topologies(star, machines);
  return star;
}

/// A launcher kills the whole job when one process fails, so the lead must have printed by then.
struct LeavesAfterLead {
  Star star = join_star();
  std::uint64_t joining_bytes = control_bytes();

  ~LeavesAfterLead() {
    if (!star.allocation.is_lead()) {
      star.remotes.front().take_leave(std::chrono::seconds{5});
    } else if (environment_value("POLLAB_CONTROL_BYTES") == "1") {
      std::fprintf(stderr, "control traffic: %" PRIu64 " bytes to join, and %" PRIu64 " since\n",
                   joining_bytes, control_bytes() - joining_bytes);
    }
  }
};

}  // namespace

ControlMessage Star::broadcast(const ControlMessage& message) {
  if (allocation.is_lead()) {
    for (Remote& remote : remotes) remote.send(message);
    return message;
  }
  ControlMessage heard = remotes.front().receive();
  if (heard.kind == ControlMessage::Kind::lost) broken = true;
  return heard;
}

Star& star() {
  static LeavesAfterLead joined;
  return joined.star;
}

const Allocation& allocation() {
  return star().allocation;
}

std::string from_lead(const std::string& text) {
  const ControlMessage heard = star().broadcast({.parts = {text}});
  if (allocation_broken()) throw RunError{"a launched process was killed or cut off"};
  return heard.parts.at(0);
}

std::vector<std::string> at_lead(const std::string& text) {
  if (!allocation().is_lead()) {
    star().remotes.front().send({.parts = {text}});
    return {};
  }
  std::vector<std::string> texts{text};
  for (std::size_t process = 1; process < star().remotes.size(); ++process)
    texts.push_back(hear_process(star(), process).parts.at(0));
  return texts;
}

bool allocation_broken() {
  return star().broken;
}

}  // namespace pollab::launch
