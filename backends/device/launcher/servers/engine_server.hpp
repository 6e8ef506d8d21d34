// Stands in for the coordinator of a real job, for ranks that run on pollab's own MPI library.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/servers/sockets.hpp"
#include "pollab/backends/device/simulation/run.hpp"
#include "pollab/backends/entry/entry.hpp"
#include "pollab/launch/exchanges.hpp"
#include "pollab/launch/welcome.hpp"

namespace pollab::device {

class EngineServer {
 public:
  /// `rank_settings` is what `launch::Bootstrap::settings` gives each rank.
  EngineServer(const JobSetup& setup, std::string rank_settings);
  EngineServer(const EngineServer&) = delete;
  EngineServer& operator=(const EngineServer&) = delete;

  /// The rank's end of its socket.
  [[nodiscard]] Descriptor connect(Rank rank);
  [[nodiscard]] std::optional<Launcher::Abort> settle(Rank rank);
  /// Empty until all ranks have finished.
  [[nodiscard]] const std::vector<std::string>& reports() const { return exchanges_.reports(); }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Client {
    launch::Socket socket;
    std::string unread;
    std::string unsent;
  };

  [[nodiscard]] std::optional<Launcher::Abort> hear(Rank rank, launch::ControlMessage& message);
  static void send(Client& client, const std::string& bytes);

  launch::Welcome welcome_;
  std::vector<Client> clients_;
  launch::Exchanges exchanges_;
  std::vector<std::string> notes_;
};

}  // namespace pollab::device
