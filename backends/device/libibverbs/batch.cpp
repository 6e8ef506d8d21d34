#include "pollab/backends/device/libibverbs/batch.hpp"

#include "pollab/backends/device/libibverbs/queue_pair.hpp"

namespace pollab::device::ibverbs {
namespace {

std::vector<Draft>& drafts_of(ibv_qp_ex* pair) {
  return static_cast<QueuePair*>(pair)->drafts;
}

ibv_send_wr& begin_draft(ibv_qp_ex* pair, ibv_wr_opcode opcode, __be32 immediate = 0) {
  const rank::Call call;
  ibv_send_wr& request = drafts_of(pair).emplace_back().request;
  request.wr_id = pair->wr_id;
  request.opcode = opcode;
  request.send_flags = pair->wr_flags & ~IBV_SEND_INLINE;
  request.imm_data = immediate;
  return request;
}

void set_pieces(ibv_qp_ex* pair, std::size_t count, const ibv_sge* pieces) {
  const rank::Call call;
  drafts_of(pair).back().pieces.assign(pieces, pieces + count);
}

void set_inline_data(ibv_qp_ex* pair, std::size_t count, const ibv_data_buf* buffers) {
  const rank::Call call;
  Draft& draft = drafts_of(pair).back();
  for (const ibv_data_buf& buffer : std::span{buffers, count}) {
    const auto* start = static_cast<const std::byte*>(buffer.addr);
    draft.inline_data.insert(draft.inline_data.end(), start, start + buffer.length);
  }
  draft.request.send_flags |= IBV_SEND_INLINE;
  draft.pieces = {{.addr = reinterpret_cast<std::uintptr_t>(draft.inline_data.data()),
                   .length = static_cast<std::uint32_t>(draft.inline_data.size())}};
}

void discard_drafts(ibv_qp_ex* pair) {
  const rank::Call call;
  drafts_of(pair).clear();
}

int post_drafts(ibv_qp_ex* extended) {
  const rank::Call call;
  auto& pair = *static_cast<QueuePair*>(extended);
  int error = injected_error("ibv_wr_complete");
  if (error == 0 && !pair.sends().has_room_for(pair.drafts.size())) error = ENOMEM;
  for (Draft& draft : pair.drafts) {
    draft.request.sg_list = draft.pieces.data();
    draft.request.num_sge = static_cast<int>(draft.pieces.size());
    if (error == 0) error = objection_to(draft.request, pair);
  }
  if (error == 0) {
    for (const Draft& draft : pair.drafts) pair.sends().post(draft.request);
  }
  pair.drafts.clear();
  return outcome_of(error);
}

}  // namespace

void install_batch_operations(ibv_qp_ex& operations) {
  using Pair = ibv_qp_ex*;
  using Key = std::uint32_t;
  using Word = std::uint64_t;
  operations.wr_start = discard_drafts;
  operations.wr_abort = discard_drafts;
  operations.wr_complete = post_drafts;

  operations.wr_send = [](Pair pair) { begin_draft(pair, IBV_WR_SEND); };
  operations.wr_send_imm = [](Pair pair, __be32 immediate) {
    begin_draft(pair, IBV_WR_SEND_WITH_IMM, immediate);
  };
  operations.wr_rdma_read = [](Pair pair, Key key, Word address) {
    begin_draft(pair, IBV_WR_RDMA_READ).wr.rdma = {address, key};
  };
  operations.wr_rdma_write = [](Pair pair, Key key, Word address) {
    begin_draft(pair, IBV_WR_RDMA_WRITE).wr.rdma = {address, key};
  };
  operations.wr_rdma_write_imm = [](Pair pair, Key key, Word address, __be32 immediate) {
    begin_draft(pair, IBV_WR_RDMA_WRITE_WITH_IMM, immediate).wr.rdma = {address, key};
  };
  operations.wr_atomic_cmp_swp = [](Pair pair, Key key, Word address, Word compare, Word swap) {
    begin_draft(pair, IBV_WR_ATOMIC_CMP_AND_SWP).wr.atomic = {address, compare, swap, key};
  };
  operations.wr_atomic_fetch_add = [](Pair pair, Key key, Word address, Word addend) {
    begin_draft(pair, IBV_WR_ATOMIC_FETCH_AND_ADD).wr.atomic = {address, addend, 0, key};
  };

  operations.wr_set_ud_addr = [](Pair pair, ibv_ah* handle, std::uint32_t number, Key key) {
    drafts_of(pair).back().request.wr.ud = {handle, number, key};
  };
  operations.wr_set_sge_list = set_pieces;
  operations.wr_set_sge = [](Pair pair, Key key, Word address, std::uint32_t bytes) {
    const ibv_sge piece{address, bytes, key};
    set_pieces(pair, 1, &piece);
  };
  operations.wr_set_inline_data_list = set_inline_data;
  operations.wr_set_inline_data = [](Pair pair, void* start, std::size_t bytes) {
    const ibv_data_buf buffer{start, bytes};
    set_inline_data(pair, 1, &buffer);
  };
}

}  // namespace pollab::device::ibverbs
