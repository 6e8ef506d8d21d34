#include "pollab/backends/device/launcher/servers/pmix_server.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>

namespace pollab::device {
namespace {

/// A rank is sent one piece for each use of its socket. A few fit in TCP's first window, whose
/// growth depends on the host's timing.
constexpr std::size_t piece_bytes = 16384;

}  // namespace

PmixServer::PmixServer(const JobShape& shape, const std::filesystem::path& folder)
    : library_(shape, folder),
      listener_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")),
      replies_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      clients_by_rank_(shape.parts.size()) {
  // Accepted sockets inherit it.
  const int on = 1;
  checked(setsockopt(listener_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  checked(bind(listener_.number(), generic, length), "bind");
  checked(listen(listener_.number(), SOMAXCONN), "listen");
  checked(getsockname(listener_.number(), generic, &length), "getsockname");
  port_ = ntohs(address.sin_port);
}

std::optional<Launcher::Abort> PmixServer::settle(Rank rank) {
  // No other rank has run since the last call, so a new caller is this one.
  std::list<Client>& clients = clients_by_rank_.at(static_cast<std::size_t>(rank));
  const int caller = accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC);
  if (caller >= 0 || errno == EMFILE) clients.push_back({Descriptor{checked(caller, "accept")}});

  for (auto client = clients.begin(); client != clients.end();) {
    send_piece(*client);
    if (pass_on_requests(*client)) {
      ++client;
    } else {
      epoll_ctl(replies_.number(), EPOLL_CTL_DEL, client->to_server.number(), nullptr);
      client = clients.erase(client);
      collect_replies();
    }
  }
  return PmixLibrary::abort();
}

bool PmixServer::pass_on_requests(Client& client) {
  std::string requests;
  const bool is_open = read_available(client.to_rank, requests);
  if (requests.empty()) return is_open;
  if (!client.to_server.is_open()) {
    // The server would wait for the rest of anything else.
    if (requests.find(job_name) == std::string::npos) return false;
    introduce(client, requests);
    return is_open;
  }
  while (!requests.empty()) {
    requests.erase(0, write_available(client.to_server, requests));
    collect_replies();
  }
  return is_open;
}

void PmixServer::introduce(Client& client, const std::string& greeting) {
  client.to_server = library_.connect(greeting);
  epoll_event interest{.events = EPOLLIN, .data = {.ptr = &client}};
  checked(epoll_ctl(replies_.number(), EPOLL_CTL_ADD, client.to_server.number(), &interest),
          "epoll_ctl");
  collect_replies();
}

void PmixServer::collect_replies() {
  std::vector<Client*> newly_answered;
  std::vector<epoll_event> ready(256);
  for (int count = 1; count != 0;) {
    library_.run_until_idle();
    count = epoll_wait(replies_.number(), ready.data(), static_cast<int>(ready.size()), 0);
    for (int at = 0; at < count; ++at) {
      auto& client = *static_cast<Client*>(ready[static_cast<std::size_t>(at)].data.ptr);
      if (client.unsent.empty()) newly_answered.push_back(&client);
      if (read_available(client.to_server, client.unsent)) continue;
      epoll_ctl(replies_.number(), EPOLL_CTL_DEL, client.to_server.number(), nullptr);
      shutdown(client.to_rank.number(), SHUT_WR);
    }
  }
  for (Client* client : newly_answered) send_piece(*client);
}

void PmixServer::send_piece(Client& client) {
  if (client.unsent.empty()) return;
  const std::string_view piece = std::string_view{client.unsent}.substr(0, piece_bytes);
  client.unsent.erase(0, write_available(client.to_rank, piece));
  if (client.unsent.empty()) client.unsent.shrink_to_fit();
}

}  // namespace pollab::device
