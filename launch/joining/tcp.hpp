// TCP over IPv4, for the control traffic between launched processes.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

inline constexpr const char* loopback_address = "127.0.0.1";
inline constexpr const char* every_address = "0.0.0.0";

/// Those of the interfaces that are up, other than loopback.
[[nodiscard]] std::vector<std::string> own_addresses();

/// Empty if the name has no IPv4 address.
[[nodiscard]] std::string address_of_host(const std::string& name);

/// On a port that the kernel picks. Throws InputError.
[[nodiscard]] Descriptor listen_on(const std::string& address);
[[nodiscard]] int port_of(const Descriptor& listener);

/// Lets in the connections that begin with a password. One that stays silent holds up no other.
class Lobby {
 public:
  Lobby(Descriptor listener, std::string password);

  /// Waits a second at most.
  [[nodiscard]] std::vector<Descriptor> admit();

 private:
  Descriptor listener_;
  std::string password_;
  std::vector<Descriptor> waiting_;
};

/// It is not open after a failure. Each read or write on it waits `patience` at most.
[[nodiscard]] Descriptor connect_to(const std::string& address, int port,
                                    std::chrono::seconds patience);

/// Lets reads wait for ever, but fail within ten seconds once the far machine stops answering.
void keep_alive(const Descriptor& connection);

}  // namespace pollab::launch
