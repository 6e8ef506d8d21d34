#include "pollab/backends/device/libibverbs/send_queue.hpp"

#include <algorithm>

#include "pollab/backends/device/libibverbs/queue_pair.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"

namespace pollab::device::ibverbs {
namespace {

std::size_t bytes_carried(const Posting& posting) {
  const bool carries = posting.fault == IBV_WC_SUCCESS && !posting.access.returns_data();
  return carries ? posting.access.range.bytes : 0;
}

/// Inline data needs no key.
void copy_inline(Pieces pieces, Bytes into) {
  for (const ibv_sge& piece : pieces) {
    if (piece.length == 0) continue;
    std::memcpy(into.data(), reinterpret_cast<const void*>(piece.addr), piece.length);
    into = into.subspan(piece.length);
  }
}

ibv_wc_opcode completion_opcode(const Posting& posting) {
  if (posting.is_send()) return IBV_WC_SEND;
  if (posting.access.is_write()) return IBV_WC_RDMA_WRITE;
  if (posting.access.opcode == IBV_WR_RDMA_READ) return IBV_WC_RDMA_READ;
  return posting.access.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD;
}

}  // namespace

bool SendQueue::has_room_for(std::size_t requests) const {
  return posted_ - freed_ + requests <= pair_.attributes().cap.max_send_wr;
}

void SendQueue::post(const ibv_send_wr& request) {
  Entry& entry = entries_.push({.id = request.wr_id,
                                .posting = posting_for(request, pair_),
                                .is_fenced = (request.send_flags & IBV_SEND_FENCE) != 0});
  entry.posting.serial = ++posted_;
  entry.awaits_data = entry.posting.access.returns_data();
  pay_for_posting(entry.posting);
  rank::note_progress();
  if (pair_.attributes().qp_state == IBV_QPS_ERR) return flush(rank::now());

  const Pieces pieces = pieces_of(request);
  const bool goes_now = issued_ + 1 == posted_ && may_issue(entry);
  if (entry.awaits_data || (!goes_now && !is_inline(request)))
    entry.pieces.assign(pieces.begin(), pieces.end());
  if (!goes_now && is_inline(request)) entry.inline_data.resize(bytes_carried(entry.posting));

  const Bytes space = goes_now ? issue(entry, rank::now()) : entry.inline_data;
  if (space.empty()) return;
  is_inline(request) ? copy_inline(pieces, space) : Memory::of_process().gather(pieces, space);
}

bool SendQueue::may_issue(const Entry& entry) const {
  if (entry.is_fenced && reads_in_flight_ > 0) return false;
  return !entry.awaits_data ||
         reads_in_flight_ < std::max<std::uint32_t>(pair_.attributes().max_rd_atomic, 1);
}

Bytes SendQueue::issue(const Entry& entry, Picoseconds time) {
  ++issued_;
  if (entry.awaits_data) ++reads_in_flight_;
  return tell_adapter(time, entry.posting, bytes_carried(entry.posting));
}

void SendQueue::issue_held(Picoseconds time) {
  const Memory& memory = Memory::of_process();
  while (issued_ < posted_ && may_issue(entry_of(issued_ + 1))) {
    Entry& entry = entry_of(issued_ + 1);
    if (!memory.permits(entry.pieces, pair_.domain(), 0)) entry.posting.fault = IBV_WC_LOC_PROT_ERR;
    const Bytes space = issue(entry, time);
    if (space.empty()) continue;
    std::ranges::copy(entry.inline_data, space.begin());
    memory.gather(entry.pieces, space);
  }
}

bool SendQueue::take(const Outcome& outcome, ConstBytes data, Picoseconds time) {
  if (entries_.empty() || outcome.serial < entries_.front().posting.serial) return true;
  Entry& ended = entry_of(outcome.serial);
  accepted_ = std::max(accepted_, outcome.serial);
  if (outcome.status != IBV_WC_SUCCESS) {
    ended.status = outcome.status;
    ended.awaits_data = false;
  } else if (outcome.brings_data) {
    take_data(ended, data);
  }

  // An acknowledgement can overtake the data of an earlier read, but its completion cannot.
  while (!entries_.empty() && entries_.front().posting.serial <= accepted_ &&
         !entries_.front().awaits_data) {
    const Entry entry = entries_.pop();
    const bool has_failed = entry.status != IBV_WC_SUCCESS;
    if (entry.posting.is_signalled || has_failed) complete(entry, entry.status, time);
    if (has_failed) return false;
  }
  issue_held(time);
  return true;
}

void SendQueue::take_data(Entry& entry, ConstBytes data) {
  entry.awaits_data = false;
  --reads_in_flight_;
  const Memory& memory = Memory::of_process();
  if (memory.permits(entry.pieces, pair_.domain(), IBV_ACCESS_LOCAL_WRITE))
    return memory.scatter(data, entry.pieces);
  entry.status = IBV_WC_LOC_PROT_ERR;
}

void SendQueue::flush(Picoseconds time) {
  while (!entries_.empty()) complete(entries_.pop(), IBV_WC_WR_FLUSH_ERR, time);
  issued_ = posted_;
}

void SendQueue::complete(const Entry& entry, ibv_wc_status status, Picoseconds time) {
  ibv_wc seen{.wr_id = entry.id,
              .status = status,
              .opcode = completion_opcode(entry.posting),
              .byte_len = entry.posting.access.range.bytes};
  seen.qp_num = pair_.qp_base.qp_num;
  CompletionQueue::of(pair_.qp_base.send_cq)
      .add({.seen = seen, .time = time, .send_queue = this, .serial = entry.posting.serial});
}

}  // namespace pollab::device::ibverbs
