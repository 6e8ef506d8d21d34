#include "pollab/launch/welcome.hpp"

#include <sys/stat.h>

namespace pollab::launch {
namespace {

struct HelloFigures {
  std::chrono::steady_clock::time_point sent;
  std::uint64_t network;
};

struct SeatFigures {
  Rank rank;
  int cpu;
  int progress_cpu;
  int socket;
  std::int64_t crowded;
  std::chrono::steady_clock::time_point epoch;
  Picoseconds stall_timeout;
};

constexpr std::size_t first_adapter_part = 6;

}  // namespace

Hello Hello::from_this_process() {
  struct stat network {};
  stat("/proc/self/ns/net", &network);
  return {machine_name(), allowed_cpus(), std::chrono::steady_clock::now(), network.st_ino};
}

Hello Hello::from(const ControlMessage& message) {
  const HelloFigures figures = from_bytes<HelloFigures>(message.parts.at(2)).at(0);
  return {message.parts.at(0), from_bytes<int>(message.parts.at(1)), figures.sent, figures.network};
}

ControlMessage Hello::message() const {
  return {ControlMessage::Kind::hello,
          protocol_version,
          {machine, to_bytes(cpus), to_bytes(std::vector{HelloFigures{sent, network}})}};
}

Welcome Welcome::from(const ControlMessage& message) {
  const std::vector<std::string>& parts = message.parts;
  const SeatFigures figures = from_bytes<SeatFigures>(parts.at(0)).at(0);
  Welcome welcome{
      .seat = {.rank = figures.rank,
               .cpu = figures.cpu,
               .progress_cpu = figures.progress_cpu,
               .crowded = figures.crowded != 0,
               .epoch = figures.epoch,
               .stall_timeout = figures.stall_timeout,
               .share = from_bytes<int>(parts.at(3)),
               .locality = {figures.socket, {parts.begin() + first_adapter_part, parts.end()}}},
      .placement = Placement::decode(parts.at(1)),
      .settings = parts.at(2)};
  if (!parts.at(4).empty()) {
    welcome.tariff = {from_bytes<Tariff::Prices>(parts.at(4)).at(0),
                      from_bytes<Tariff::Probe>(parts.at(5))};
  }
  return welcome;
}

ControlMessage Welcome::message() const {
  const SeatFigures figures{
      seat.rank,  seat.cpu,          seat.progress_cpu, seat.locality.socket, seat.crowded ? 1 : 0,
      seat.epoch, seat.stall_timeout};
  ControlMessage message{
      .kind = ControlMessage::Kind::welcome,
      .parts = {to_bytes(std::vector{figures}), placement.encode(), settings, to_bytes(seat.share),
                tariff ? to_bytes(std::vector{tariff->prices}) : "",
                tariff ? to_bytes(tariff->probes) : ""}};
  const std::vector<std::string>& adapters = seat.locality.near_adapters;
  message.parts.insert(message.parts.end(), adapters.begin(), adapters.end());
  return message;
}

}  // namespace pollab::launch
