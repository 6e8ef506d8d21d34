// Posting through `ibv_wr_start`, `ibv_wr_send` and the rest.
#pragma once

#include <vector>

#include "pollab/backends/device/libibverbs/api.hpp"

namespace pollab::device::ibverbs {

/// A request that is being put together. None is posted until all can be.
struct Draft {
  ibv_send_wr request{};
  std::vector<ibv_sge> pieces;
  std::vector<std::byte> inline_data;
};

inline constexpr std::uint64_t datagram_operations =
    IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
inline constexpr std::uint64_t atomic_operations =
    IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
inline constexpr std::uint64_t reliable_operations =
    datagram_operations | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |
    IBV_QP_EX_WITH_RDMA_READ | atomic_operations;

void install_batch_operations(ibv_qp_ex& pair);

}  // namespace pollab::device::ibverbs
