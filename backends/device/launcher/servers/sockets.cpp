#include "pollab/backends/device/launcher/servers/sockets.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "pollab/engine/errors.hpp"

namespace pollab::device {

int checked(int result, const char* call) {
  if (result >= 0) return result;
  const bool lacks_descriptors = errno == EMFILE;
  throw InputError{launch::with_errno(std::string{"the launcher's "} + call + " failed") +
                   (lacks_descriptors ? "; raise ulimit -Hn, or use fewer ranks" : "")};
}

bool read_available(const Descriptor& socket, std::string& bytes) {
  std::array<char, 16384> block;
  for (;;) {
    const ssize_t length = recv(socket.number(), block.data(), block.size(), MSG_DONTWAIT);
    if (length <= 0) return length < 0 && errno == EAGAIN;
    bytes.append(block.data(), static_cast<std::size_t>(length));
  }
}

std::size_t write_available(const Descriptor& socket, std::string_view bytes) {
  const ssize_t length =
      send(socket.number(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (length >= 0) return static_cast<std::size_t>(length);
  return errno == EAGAIN ? 0 : bytes.size();
}

}  // namespace pollab::device
