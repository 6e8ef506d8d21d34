// The two ways to fail, which the command line turns into its exit status.
#pragma once

#include <stdexcept>

namespace pollab {

/// Bad input or set-up (exit status 2). The message names the cause and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A run went wrong after it began: wrong data, a stale key, a lost peer (exit status 1).
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace pollab
