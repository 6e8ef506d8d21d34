#include "pollab/launch/welcome.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

namespace pollab::launch {
namespace {

bool is_first_thread_of_core(int cpu) {
  int first = 0;
  std::ifstream siblings{"/sys/devices/system/cpu/cpu" + std::to_string(cpu) +
                         "/topology/thread_siblings_list"};
  return !(siblings >> first) || first == cpu;
}

struct MachineUse {
  std::set<int> taken;
  bool crowded = false;
  std::chrono::steady_clock::time_point epoch = std::chrono::steady_clock::time_point::max();

  int take_one_of(const std::vector<int>& cpus) {
    for (const int cpu : cpus) {
      if (taken.insert(cpu).second) return cpu;
    }
    crowded = true;
    return unpinned;
  }
};

}  // namespace

Hello Hello::from_this_process() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  Hello hello{.machine = machine_name(), .sent = std::chrono::steady_clock::now()};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) hello.cpus.push_back(cpu);
  }
  // Two hardware threads of one core share its first-level cache, which would flatter latency.
  std::stable_partition(hello.cpus.begin(), hello.cpus.end(), is_first_thread_of_core);
  return hello;
}

Hello Hello::from(const ControlMessage& message) {
  return {message.parts.at(0), from_bytes<int>(message.parts.at(1)),
          from_bytes<std::chrono::steady_clock::time_point>(message.parts.at(2)).at(0)};
}

ControlMessage Hello::message() const {
  return {ControlMessage::Kind::hello,
          protocol_version,
          {machine, to_bytes(cpus), to_bytes(std::vector{sent})}};
}

Welcome Welcome::from(const ControlMessage& message) {
  const std::vector<std::string>& parts = message.parts;
  Welcome welcome{
      from_bytes<Seat>(parts.at(0)).at(0), {from_bytes<std::int32_t>(parts.at(1))}, parts.at(2)};
  if (parts.size() > 3) {
    welcome.tariff = {from_bytes<Tariff::Prices>(parts.at(3)).at(0),
                      from_bytes<Tariff::Probe>(parts.at(4))};
  }
  return welcome;
}

ControlMessage Welcome::message() const {
  ControlMessage message{
      .kind = ControlMessage::Kind::welcome,
      .parts = {to_bytes(std::vector{seat}), to_bytes(placement.node_of), settings}};
  if (tariff) {
    message.parts.push_back(to_bytes(std::vector{tariff->prices}));
    message.parts.push_back(to_bytes(tariff->probes));
  }
  return message;
}

std::vector<Seat> assign_seats(const std::vector<Hello>& ranks, bool progress_threads) {
  std::map<std::string, MachineUse> machines;
  std::vector<Seat> seats;
  for (const Hello& hello : ranks) {
    MachineUse& machine = machines[hello.machine];
    machine.epoch = std::min(machine.epoch, hello.sent);
    Seat seat{.rank = static_cast<Rank>(seats.size()), .cpu = machine.take_one_of(hello.cpus)};
    if (progress_threads) seat.progress_cpu = machine.take_one_of(hello.cpus);
    seats.push_back(seat);
  }
  for (Seat& seat : seats) {
    const MachineUse& machine = machines[ranks[static_cast<std::size_t>(seat.rank)].machine];
    if (machine.crowded) seat = {.rank = seat.rank, .crowded = true};
    seat.epoch = machine.epoch;
  }
  return seats;
}

}  // namespace pollab::launch
