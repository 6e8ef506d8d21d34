// The server's side of PMI-1, by which MPICH and MVAPICH find their peers.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pollab/backends/device/launcher/servers/job_shape.hpp"
#include "pollab/backends/device/launcher/servers/sockets.hpp"
#include "pollab/backends/device/simulation/run.hpp"

namespace pollab::device {

class PmiServer {
 public:
  explicit PmiServer(const JobShape& shape);

  /// The rank's end of its socket.
  [[nodiscard]] Descriptor connect(Rank rank);
  /// Answers every whole line that the rank has sent.
  [[nodiscard]] std::optional<Launcher::Abort> settle(Rank rank);

 private:
  struct Client {
    Descriptor socket;
    std::string unanswered;
  };

  [[nodiscard]] std::optional<Launcher::Abort> answer(Rank rank, const std::string& request);
  /// Empty unless the command asks for a fact about the job.
  [[nodiscard]] std::string describe(Rank rank, const std::string& command) const;
  [[nodiscard]] std::string look_up(const std::string& key) const;
  void enter_barrier();
  void reply(Rank rank, const std::string& line);

  const JobShape& shape_;
  std::vector<Client> clients_;
  std::unordered_map<std::string, std::string> values_;
  Rank in_barrier_ = 0;
};

}  // namespace pollab::device
