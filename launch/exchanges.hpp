// What the ranks of a job ask of each other through their coordinator, real or simulated.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pollab/engine/types.hpp"
#include "pollab/launch/message.hpp"

namespace pollab::launch {

class Exchanges {
 public:
  using Send = std::function<void(Rank to, const ControlMessage&)>;

  Exchanges(Rank ranks, Send send) : ranks_(ranks), send_(std::move(send)) {}

  /// Serves `gather`, `finished`, `publish` and `look_up`, and ignores any other kind.
  void hear(Rank rank, ControlMessage& message);
  /// Empty until all ranks have finished.
  [[nodiscard]] const std::vector<std::string>& reports() const { return reports_; }

 private:
  struct Record {
    std::optional<std::string> bytes;
    std::vector<Rank> waiting;
  };

  void take_offer(Rank rank, ControlMessage& message);
  void answer_for(Rank owner, const std::string& name);

  Rank ranks_;
  Send send_;
  ControlMessage gathered_{ControlMessage::Kind::gathered};
  Rank offers_ = 0;
  std::map<std::pair<Rank, std::string>, Record> records_;
  std::vector<std::string> reports_;
};

}  // namespace pollab::launch
