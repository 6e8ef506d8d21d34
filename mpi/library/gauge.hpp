// Lets a collective learn how long a message was, which awaiting its request does not tell.
#pragma once

#include <utility>

#include "pollab/engine/collectives/task.hpp"

namespace pollab::mpi {

class Gauge {
 public:
  /// The task has to await this receive next.
  void watch(Endpoint& endpoint, Request receive) {
    watched_ = receive;
    look(endpoint);
  }
  void look(Endpoint& endpoint) {
    if (watched_ == nullptr) return;
    if (const std::optional<Status> status = endpoint.status(watched_)) {
      bytes_ = status->bytes;
      watched_ = nullptr;
    }
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Request watched_ = nullptr;
  std::size_t bytes_ = 0;
};

/// Reads the gauge before the task goes on and releases the request.
class GaugedTeam final : public Operation {
 public:
  template <class Algorithm, class... Arguments>
  GaugedTeam(collectives::Group group, Algorithm algorithm, Arguments&&... arguments)
      : team_(std::move(group)) {
    team_.assign(algorithm(team_, &gauge_, std::forward<Arguments>(arguments)...));
  }

  Request advance(Endpoint& endpoint) override {
    gauge_.look(endpoint);
    return team_.advance(endpoint);
  }

 private:
  Gauge gauge_;
  collectives::Team team_;
};

}  // namespace pollab::mpi
