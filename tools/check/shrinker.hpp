// Cuts a failing trial down to what its failure needs.
#pragma once

#include "pollab/tools/check/trial.hpp"

namespace pollab::check {

struct FailingTrial {
  Trial trial;
  Failure failure;
};

/// A trial with the same kind of fault, which no single simplification leaves failing.
[[nodiscard]] FailingTrial shrink(FailingTrial failing);

}  // namespace pollab::check
