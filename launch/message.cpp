#include "pollab/launch/message.hpp"

#include <sys/socket.h>

#include <atomic>
#include <cerrno>

namespace pollab::launch {
namespace {

/// The parts' lengths follow it, and then the parts.
struct Frame {
  ControlMessage::Kind kind;
  std::uint32_t part_count;
  std::int64_t number;
};

std::atomic<std::uint64_t> bytes_moved = 0;

/// Repeats a `send` or a `recv` until all the bytes have moved.
template <class Call>
bool move_all(std::size_t bytes, Call call) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = call(done, bytes - done);
    if (moved > 0) {
      done += static_cast<std::size_t>(moved);
    } else if (moved == 0 || errno != EINTR) {
      return false;
    }
  }
  bytes_moved += bytes;
  return true;
}

}  // namespace

std::string ControlMessage::encoded() const {
  std::vector<std::uint64_t> lengths;
  for (const std::string& part : parts) lengths.push_back(part.size());
  const Frame frame{kind, static_cast<std::uint32_t>(lengths.size()), number};
  std::string bytes = to_bytes(std::vector{frame}) + to_bytes(lengths);
  for (const std::string& part : parts) bytes += part;
  return bytes;
}

std::optional<ControlMessage> ControlMessage::take_from(std::string& bytes) {
  if (bytes.size() < sizeof(Frame)) return std::nullopt;
  const Frame frame = from_bytes<Frame>(bytes.substr(0, sizeof(Frame))).front();
  const std::size_t lengths_bytes = frame.part_count * sizeof(std::uint64_t);
  std::size_t end = sizeof(Frame) + lengths_bytes;
  if (bytes.size() < end) return std::nullopt;
  ControlMessage message{frame.kind, frame.number};
  for (const auto length : from_bytes<std::uint64_t>(bytes.substr(sizeof(Frame), lengths_bytes))) {
    if (bytes.size() - end < length) return std::nullopt;
    message.parts.push_back(bytes.substr(end, length));
    end += length;
  }
  bytes.erase(0, end);
  return message;
}

std::string with_rank(std::int64_t rank, const std::string& cause) {
  const std::string name = "rank " + std::to_string(rank);
  const bool has_name = cause.starts_with(name + " ") || cause.starts_with(name + ":");
  return has_name ? cause : name + ": " + cause;
}

std::uint64_t control_bytes() {
  return bytes_moved;
}

void Socket::send(const ControlMessage& message) const {
  const std::string bytes = message.encoded();
  move_all(bytes.size(), [&](std::size_t done, std::size_t left) {
    return ::send(descriptor_.number(), bytes.data() + done, left, MSG_NOSIGNAL);
  });
}

std::optional<ControlMessage> Socket::receive() const {
  const auto read_into = [this](void* place, std::size_t bytes) {
    return move_all(bytes, [&](std::size_t done, std::size_t left) {
      return recv(descriptor_.number(), static_cast<char*>(place) + done, left, 0);
    });
  };

  Frame frame{};
  if (!read_into(&frame, sizeof frame)) return std::nullopt;
  std::vector<std::uint64_t> lengths(frame.part_count);
  if (!read_into(lengths.data(), lengths.size() * sizeof(std::uint64_t))) return std::nullopt;
  ControlMessage message{frame.kind, frame.number};
  for (const std::uint64_t length : lengths) {
    if (!read_into(message.parts.emplace_back(length, '\0').data(), length)) return std::nullopt;
  }
  return message;
}

}  // namespace pollab::launch
