// A queue pair's requests, from their post until their completions are polled.
#pragma once

#include "pollab/backends/device/channel/fifo.hpp"
#include "pollab/backends/device/libibverbs/work_request.hpp"

namespace pollab::device::ibverbs {

class SendQueue {
 public:
  explicit SendQueue(QueuePair& pair) : pair_(pair) {}

  [[nodiscard]] bool has_room_for(std::size_t requests) const;
  /// For a request that has room, and that nothing objects to.
  void post(const ibv_send_wr& request);

  /// Completes what can now be, in order. False if a request has failed.
  bool take(const Outcome& outcome, ConstBytes data, Picoseconds time);
  void flush(Picoseconds time);
  void free_through(std::uint64_t serial) { freed_ = serial; }

 private:
  struct Entry {
    std::uint64_t id = 0;
    Posting posting;
    bool is_fenced = false;
    bool awaits_data = false;
    ibv_wc_status status = IBV_WC_SUCCESS;
    /// Only of one that is held back, or that brings data.
    std::vector<ibv_sge> pieces;
    std::vector<std::byte> inline_data;
  };

  [[nodiscard]] Entry& entry_of(std::uint64_t serial) {
    return entries_[serial - entries_.front().posting.serial];
  }
  [[nodiscard]] bool may_issue(const Entry& entry) const;
  /// Returns the space for its data.
  Bytes issue(const Entry& entry, Picoseconds time);
  void issue_held(Picoseconds time);
  void take_data(Entry& entry, ConstBytes data);
  void complete(const Entry& entry, ibv_wc_status status, Picoseconds time);

  QueuePair& pair_;
  Fifo<Entry> entries_;
  // The latest serial numbers to have got so far.
  std::uint64_t posted_ = 0;
  std::uint64_t issued_ = 0;
  std::uint64_t accepted_ = 0;
  std::uint64_t freed_ = 0;
  std::uint32_t reads_in_flight_ = 0;
};

}  // namespace pollab::device::ibverbs
