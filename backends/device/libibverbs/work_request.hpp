// From a program's description of a request to the adapter's.
#pragma once

#include "pollab/backends/device/libibverbs/memory.hpp"

namespace pollab::device::ibverbs {

struct AddressHandle : ibv_ah {
  ibv_ah_attr path;
};

class QueuePair;

[[nodiscard]] inline Pieces pieces_of(const ibv_send_wr& request) {
  return {request.sg_list, static_cast<std::size_t>(request.num_sge)};
}

/// Adapters ignore the flag on a request that brings data back.
[[nodiscard]] bool is_inline(const ibv_send_wr& request);

/// The error number with which a post of it is refused, or zero.
[[nodiscard]] int objection_to(const ibv_send_wr& request, const QueuePair& pair);

/// Of one that is not refused. It has no serial number yet.
[[nodiscard]] Posting posting_for(const ibv_send_wr& request, const QueuePair& pair);

void pay_for_posting(const Posting& posting);

}  // namespace pollab::device::ibverbs
