#include "pollab/launch/joining/tcp.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::launch {
namespace {

template <class T>
void set_option(const Descriptor& socket, int level, int name, const T& value) {
  setsockopt(socket.number(), level, name, &value, sizeof value);
}

void set_patience(const Descriptor& socket, std::chrono::seconds patience) {
  for (const int name : {SO_RCVTIMEO, SO_SNDTIMEO})
    set_option(socket, SOL_SOCKET, name, timeval{.tv_sec = patience.count()});
}

std::string text_of(const sockaddr* place) {
  std::array<char, INET_ADDRSTRLEN> text{};
  inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(place)->sin_addr, text.data(),
            text.size());
  return text.data();
}

/// Calls `bind` or `connect` on a new socket, which is not open if that fails.
template <class Call>
Descriptor socket_at(const std::string& address, int port, std::chrono::seconds patience,
                     Call call) {
  sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  errno = EINVAL;
  if (inet_pton(AF_INET, address.c_str(), &place.sin_addr) != 1) return {};
  Descriptor made{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  set_patience(made, patience);
  if (call(made.number(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0) return {};
  return made;
}

}  // namespace

std::vector<std::string> own_addresses() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return {};
  std::vector<std::string> addresses;
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET ||
        (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
      continue;
    addresses.push_back(text_of(each->ifa_addr));
  }
  freeifaddrs(interfaces);
  return addresses;
}

std::string address_of_host(const std::string& name) {
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &wanted, &found) != 0) return "";
  std::string address = text_of(found->ai_addr);
  freeaddrinfo(found);
  return address;
}

Descriptor listen_on(const std::string& address) {
  Descriptor listener = socket_at(address, 0, {}, ::bind);
  if (!listener.is_open() || listen(listener.number(), SOMAXCONN) != 0) {
    throw InputError{with_errno("cannot listen on " + address) +
                     "; set POLLAB_LEAD_ADDRESS to an IPv4 address of the first node"};
  }
  return listener;
}

int port_of(const Descriptor& listener) {
  sockaddr_in place{};
  socklen_t length = sizeof place;
  getsockname(listener.number(), reinterpret_cast<sockaddr*>(&place), &length);
  return ntohs(place.sin_port);
}

Lobby::Lobby(Descriptor listener, std::string password)
    : listener_(std::move(listener)), password_(std::move(password)) {
  fcntl(listener_.number(), F_SETFL, O_NONBLOCK);
}

std::vector<Descriptor> Lobby::admit() {
  std::vector<pollfd> watched;
  for (const Descriptor& each : waiting_) watched.push_back({each.number(), POLLIN});
  watched.push_back({listener_.number(), POLLIN});
  ::poll(watched.data(), watched.size(), 1000);

  std::vector<Descriptor> admitted;
  for (std::size_t index = 0; index < waiting_.size(); ++index) {
    if (watched[index].revents == 0) continue;
    Descriptor connection = std::move(waiting_[index]);
    std::string heard(password_.size(), '\0');
    recv(connection.number(), heard.data(), heard.size(), MSG_DONTWAIT);
    set_option(connection, SOL_SOCKET, SO_RCVLOWAT, 1);
    if (heard == password_) admitted.push_back(std::move(connection));
  }
  std::erase_if(waiting_, [](const Descriptor& each) { return !each.is_open(); });

  for (int caller = 0;
       (caller = accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    // It counts as readable once a whole password is there.
    set_option(waiting_.emplace_back(caller), SOL_SOCKET, SO_RCVLOWAT,
               static_cast<int>(password_.size()));
  }
  return admitted;
}

Descriptor connect_to(const std::string& address, int port, std::chrono::seconds patience) {
  return socket_at(address, port, patience, ::connect);
}

void keep_alive(const Descriptor& connection) {
  constexpr int probe_period_s = 2;
  constexpr int unanswered_ms = 8000;
  set_patience(connection, {});
  set_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(connection, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(connection, IPPROTO_TCP, TCP_KEEPIDLE, probe_period_s);
  set_option(connection, IPPROTO_TCP, TCP_KEEPINTVL, probe_period_s);
  set_option(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, unanswered_ms);
}

}  // namespace pollab::launch
