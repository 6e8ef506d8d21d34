// Keeps its own account of every ring's slots, from the packets that the fabric carries.
#pragma once

#include <deque>
#include <map>

#include "pollab/backends/scripted/cluster.hpp"
#include "pollab/tools/check/failure.hpp"

namespace pollab::check {

class CreditChecker {
 public:
  /// Watches the cluster's network for as long as it lives.
  CreditChecker(scripted::ScriptedCluster& cluster, const EngineConfig& config, Verdict& verdict);
  CreditChecker(const CreditChecker&) = delete;
  CreditChecker& operator=(const CreditChecker&) = delete;
  ~CreditChecker() { cluster_.network().observers = {}; }

 private:
  /// The slots of one ring, by where they are in their round trip.
  struct Account {
    std::uint32_t in_use = 0;      ///< Written, and not yet known to the writer to be free.
    std::uint32_t unreported = 0;  ///< Read, and not yet put on any packet.
    /// The credits on each unread packet from the ring's reader, by channel.
    std::map<scripted::Post::Kind, std::deque<std::uint16_t>> returning;
  };

  void on_post(const scripted::Post& post);
  void on_read(const scripted::Post& post);
  Account& ring(Rank writer, Rank reader) { return accounts_[{writer, reader}]; }

  scripted::ScriptedCluster& cluster_;
  const EngineConfig& config_;
  Verdict& verdict_;
  std::map<std::pair<Rank, Rank>, Account> accounts_;
};

}  // namespace pollab::check
