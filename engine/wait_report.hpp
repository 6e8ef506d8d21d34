// Puts into words what a stopped rank is waiting for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pollab/engine/request.hpp"
#include "pollab/engine/schedule.hpp"
#include "pollab/engine/window.hpp"

namespace pollab {

struct WaitReport {
  Rank rank = 0;
  /// Requests in any stage; those that are not under way are passed over.
  std::span<const std::unique_ptr<RequestState>> requests;
  /// What the application is blocked on, if it is.
  std::span<const Request> awaited;
  std::optional<Envelope> probe;
  std::vector<Rank> stalled_peers;
  std::vector<Rank> occupied_rings;
  const Schedule* schedule = nullptr;
  const std::map<WindowId, OpenWindow>* windows = nullptr;

  [[nodiscard]] std::string text() const;
};

}  // namespace pollab
