#include "pollab/launch/handover.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>

#include "pollab/engine/errors.hpp"

namespace pollab::launch {
namespace {

/// A datagram of one byte, with room for one descriptor.
struct FileParcel {
  FileParcel() = default;
  FileParcel(const FileParcel&) = delete;
  FileParcel& operator=(const FileParcel&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

[[noreturn]] void throw_handover_error() {
  throw InputError{with_errno("cannot pass shared memory between the ranks of a node") +
                   "; check `ulimit -n`, and that their containers allow Unix sockets"};
}

}  // namespace

LocalSocket::LocalSocket() : descriptor_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  // Given no name, the kernel picks one: a zero byte and five digits.
  const sockaddr unnamed{.sa_family = AF_UNIX};
  if (!descriptor_.is_open() || bind(descriptor_.number(), &unnamed, sizeof unnamed.sa_family) != 0)
    throw_handover_error();
}

LocalSocket::Name LocalSocket::name() const {
  sockaddr_un place{};
  socklen_t length = sizeof place;
  getsockname(descriptor_.number(), reinterpret_cast<sockaddr*>(&place), &length);
  Name own{};
  std::copy_n(place.sun_path, own.size(), own.begin());
  return own;
}

bool LocalSocket::connect(const Name& other) const {
  sockaddr_un place{.sun_family = AF_UNIX};
  std::ranges::copy(other, place.sun_path);
  return ::connect(descriptor_.number(), reinterpret_cast<const sockaddr*>(&place),
                   sizeof place.sun_family + sizeof other) == 0;
}

Handover::Handover() : ticket_{socket_.name()} {
  std::random_device random;
  for (std::uint8_t& byte : ticket_.secret) byte = static_cast<std::uint8_t>(random());
}

void Handover::give(const Descriptor& file, std::size_t takers) const {
  const int line = socket_.descriptor().number();
  const int number = file.number();
  while (takers > 0) {
    decltype(Ticket::secret) shown{};
    sockaddr_un taker{};
    socklen_t length = sizeof taker;
    if (TEMP_FAILURE_RETRY(recvfrom(line, shown.data(), shown.size(), 0,
                                    reinterpret_cast<sockaddr*>(&taker), &length)) < 0)
      throw_handover_error();
    if (shown != ticket_.secret) continue;

    FileParcel parcel;
    parcel.message.msg_name = &taker;
    parcel.message.msg_namelen = length;
    cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
    header->cmsg_len = CMSG_LEN(sizeof number);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    // A taker that has died ends the job by itself.
    if (TEMP_FAILURE_RETRY(sendmsg(line, &parcel.message, MSG_NOSIGNAL)) < 0 &&
        errno != ECONNREFUSED)
      throw_handover_error();
    --takers;
  }
}

Descriptor Handover::take(const Ticket& ticket) {
  const LocalSocket own;
  const int line = own.descriptor().number();
  FileParcel parcel;
  if (!own.connect(ticket.giver) ||
      TEMP_FAILURE_RETRY(send(line, ticket.secret.data(), ticket.secret.size(), MSG_NOSIGNAL)) <
          0 ||
      TEMP_FAILURE_RETRY(recvmsg(line, &parcel.message, MSG_CMSG_CLOEXEC)) < 0)
    throw_handover_error();
  const cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
  // The kernel drops a descriptor for which this process has no room.
  errno = EMFILE;
  if (header == nullptr) throw_handover_error();
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Descriptor{number};
}

}  // namespace pollab::launch
