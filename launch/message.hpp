// What the processes of a job tell each other, and the socket that carries it. All of them come
// from one build, so values travel as their bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

/// Changes whenever a message does, so that a program linked against another build is noticed.
inline constexpr std::int64_t protocol_version = 2;

struct ControlMessage {
  enum class Kind : std::uint32_t {
    // From a rank.
    hello,        ///< See Hello.
    gather,       ///< Its part of an allgather, or none for a barrier.
    publish,      ///< A record's name and bytes.
    look_up,      ///< The name of a record of rank `number`.
    note,         ///< For JobResult::notes.
    finished,     ///< Its report.
    pulse,        ///< `number` says whether it has been stuck for the stall timeout.
    description,  ///< What it waits for.
    failed,       ///< The cause, with the exit status in `number`.
    refused,      ///< The text of an InputError.
    // About a rank, from whoever watches its process.
    exited,  ///< `number` is the status from `waitpid`.
    lost,    ///< The connection to the process that watches it has closed.
    // To a rank.
    welcome,   ///< See Welcome.
    gathered,  ///< Every rank's part.
    record,    ///< The name and bytes of a record of rank `number`.
    describe,
    stop,
    // Between launched processes.
    broadcast,
  };

  Kind kind = Kind::broadcast;
  std::int64_t number = 0;
  std::vector<std::string> parts;

  /// As it travels.
  [[nodiscard]] std::string encoded() const;
  /// Removes the first message from `bytes`, if all of it is there.
  [[nodiscard]] static std::optional<ControlMessage> take_from(std::string& bytes);
};

/// The cause of a rank's failure, made to begin with that rank if it does not.
[[nodiscard]] std::string with_rank(std::int64_t rank, const std::string& cause);

/// All that this process's Sockets have sent and received.
[[nodiscard]] std::uint64_t control_bytes();

class Socket {
 public:
  Socket() = default;
  explicit Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  /// A failure shows as the end of input, so it is not reported here.
  void send(const ControlMessage& message) const;
  /// Waits for a whole message. Nothing means that the other end has closed.
  [[nodiscard]] std::optional<ControlMessage> receive() const;

 private:
  Descriptor descriptor_;
};

template <class T>
std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::vector<T> from_bytes(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

}  // namespace pollab::launch
