// Runs one rank's steps of a Program on an endpoint.
#pragma once

#include "pollab/tools/check/message_checker.hpp"
#include "pollab/tools/check/window_checker.hpp"

namespace pollab::check {

struct CancelTally {
  std::uint64_t granted = 0;
  std::uint64_t too_late = 0;
};

void interpret(const Program& program, Endpoint& endpoint, MessageChecker& checker,
               WindowChecker& windows, CancelTally& cancels);

}  // namespace pollab::check
