// How the processes of one machine reach each other without a path or a process number, neither of
// which means the same in two containers. They need only share a network namespace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

/// A datagram socket, whose name in the kernel's abstract namespace vanishes with it.
class LocalSocket {
 public:
  using Name = std::array<char, 6>;

  /// Throws InputError if the system refuses a socket.
  LocalSocket();

  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] Name name() const;
  /// From now on it writes to that socket, and hears no other. Says whether there is one.
  [[nodiscard]] bool connect(const Name& other) const;

 private:
  Descriptor descriptor_;
};

/// Gives an open file to those who show a ticket. Anyone can list the sockets' names, so the ticket
/// also holds a secret.
class Handover {
 public:
  struct Ticket {
    LocalSocket::Name giver;
    std::array<std::uint8_t, 16> secret;
  };

  Handover();

  [[nodiscard]] const Ticket& ticket() const { return ticket_; }
  /// Returns once so many have shown the ticket. Both throw InputError.
  void give(const Descriptor& file, std::size_t takers) const;
  [[nodiscard]] static Descriptor take(const Ticket& ticket);

 private:
  LocalSocket socket_;
  Ticket ticket_{};
};

}  // namespace pollab::launch
