// PMIx's server library, with its event loop in the caller's hands.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/servers/job_shape.hpp"
#include "pollab/backends/device/launcher/servers/sockets.hpp"

namespace pollab::device {

/// A process can make only one, ever. It keeps nothing outside its folder, so it is never shut
/// down.
class PmixLibrary {
 public:
  /// Why there is none, with the remedy. Empty if it loads.
  [[nodiscard]] static std::string absence();

  /// Throws InputError.
  PmixLibrary(const JobShape& shape, const std::filesystem::path& folder);

  /// As "NAME=value". They lead the rank to that port of the loopback address.
  [[nodiscard]] std::vector<std::string> variables_for(Rank rank, int port) const;

  /// A connection to the server, which has by then answered the client's first message.
  [[nodiscard]] Descriptor connect(const std::string& greeting);
  /// Returns once the server can do nothing more.
  void run_until_idle();
  [[nodiscard]] static std::optional<Launcher::Abort> abort();

 private:
  void take_over_event_loop();
  void listen_without_tcp();
  [[nodiscard]] Descriptor open_connection() const;

  const JobShape& shape_;
  void* event_base_ = nullptr;
  int (*event_loop_)(void* base, int flags) = nullptr;
  int own_port_ = 0;
  /// A copy of the server's own.
  Descriptor listener_;
};

}  // namespace pollab::device
