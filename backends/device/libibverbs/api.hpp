// What the files that define libibverbs' functions have in common.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>

#include "pollab/backends/device/libibverbs/injection.hpp"
#include "pollab/backends/device/rank/runtime.hpp"

// verbs.h hides these functions behind macros.
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

/// exports.map gives each such name its version.
#define POLLAB_VERB extern "C" __attribute__((visibility("default")))

namespace pollab::device::ibverbs {

[[nodiscard]] inline const AdapterSpec& spec() {
  return rank::channel().adapter;
}

/// For a verb that returns an object.
[[nodiscard]] inline std::nullptr_t no_object(int error) {
  errno = error;
  return nullptr;
}

/// For one that returns an error number. Callers read errno too, as providers set it.
[[nodiscard]] inline int outcome_of(int error) {
  if (error != 0) errno = error;
  return error;
}

/// For one that returns -1.
[[nodiscard]] inline int failure(int error) {
  errno = error;
  return -1;
}

}  // namespace pollab::device::ibverbs
