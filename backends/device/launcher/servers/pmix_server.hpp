// Stands between the ranks and PMIx's server, so that the host's timing never shows in what a
// rank reads, or when.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/servers/pmix_library.hpp"

namespace pollab::device {

class PmixServer {
 public:
  /// Throws InputError.
  PmixServer(const JobShape& shape, const std::filesystem::path& folder);

  /// As "NAME=value".
  [[nodiscard]] std::vector<std::string> variables_for(Rank rank) const {
    return library_.variables_for(rank, port_);
  }
  /// As `Launcher::settle`.
  [[nodiscard]] std::optional<Launcher::Abort> settle(Rank rank);

 private:
  struct Client {
    Descriptor to_rank;
    /// Not open until the rank has greeted it.
    Descriptor to_server;
    std::string unsent;
  };

  /// False if the client has gone.
  bool pass_on_requests(Client& client);
  void introduce(Client& client, const std::string& greeting);
  void collect_replies();
  static void send_piece(Client& client);

  PmixLibrary library_;
  Descriptor listener_;
  int port_ = 0;
  /// An epoll set of each `to_server`.
  Descriptor replies_;
  std::vector<std::list<Client>> clients_by_rank_;
};

}  // namespace pollab::device
