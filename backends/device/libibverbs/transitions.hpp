// The state machine of a queue pair.
#pragma once

#include <optional>

#include "pollab/backends/device/libibverbs/api.hpp"

namespace pollab::device::ibverbs {

/// The attributes after an `ibv_modify_qp`, or nothing if the adapter refuses it.
[[nodiscard]] std::optional<ibv_qp_attr> after_change(ibv_qp_type type, const ibv_qp_attr& before,
                                                      const ibv_qp_attr& wanted, int fields);

}  // namespace pollab::device::ibverbs
