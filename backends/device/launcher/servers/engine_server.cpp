#include "pollab/backends/device/launcher/servers/engine_server.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "pollab/backends/device/launcher/tariff.hpp"

namespace pollab::device {

// Shared memory between the ranks' processes would take no time, so each is told that it is alone
// on its node.
EngineServer::EngineServer(const JobSetup& setup, std::string rank_settings)
    : welcome_{.placement = launch::Placement::in_blocks(setup.job.ranks, 1),
               .settings = std::move(rank_settings),
               .tariff = tariff_for(setup)},
      clients_(static_cast<std::size_t>(setup.job.ranks)),
      exchanges_(setup.job.ranks, [this](Rank rank, const launch::ControlMessage& message) {
        send(clients_.at(static_cast<std::size_t>(rank)), message.encoded());
      }) {}

Descriptor EngineServer::connect(Rank rank) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  clients_.at(static_cast<std::size_t>(rank)).socket = launch::Socket{Descriptor{ends[0]}};
  return Descriptor{ends[1]};
}

// A long report comes in pieces, and the rank cannot write the next until this has returned.
std::optional<Launcher::Abort> EngineServer::settle(Rank rank) {
  Client& client = clients_.at(static_cast<std::size_t>(rank));
  if (!client.unsent.empty()) send(client, "");
  read_available(client.socket.descriptor(), client.unread);
  while (auto message = launch::ControlMessage::take_from(client.unread)) {
    if (auto abort = hear(rank, *message)) return abort;
  }
  return std::nullopt;
}

std::optional<Launcher::Abort> EngineServer::hear(Rank rank, launch::ControlMessage& message) {
  using Kind = launch::ControlMessage::Kind;
  if (message.kind == Kind::refused) return Launcher::Abort{message.parts.at(0), 2};
  if (message.kind == Kind::failed) {
    return Launcher::Abort{launch::with_rank(rank, message.parts.at(0)),
                           static_cast<int>(message.number)};
  }
  if (message.kind == Kind::note && std::ranges::count(notes_, message.parts.at(0)) == 0)
    notes_.push_back(message.parts.front());
  exchanges_.hear(rank, message);
  if (message.kind != Kind::hello) return std::nullopt;

  if (message.number != launch::protocol_version)
    return Launcher::Abort{"the program is linked against another version of pollab; rebuild it",
                           2};
  welcome_.seat.rank = rank;
  send(clients_[static_cast<std::size_t>(rank)], welcome_.message().encoded());
  return std::nullopt;
}

/// What the socket has no room for goes when the rank has read the rest.
void EngineServer::send(Client& client, const std::string& bytes) {
  client.unsent += bytes;
  client.unsent.erase(0, write_available(client.socket.descriptor(), client.unsent));
  client.unsent.shrink_to_fit();
}

}  // namespace pollab::device
