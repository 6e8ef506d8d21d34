// Carries requests across the network, tries them again, and tells their senders how they ended.
#pragma once

#include <map>
#include <string>

#include "pollab/backends/device/adapter/pool.hpp"
#include "pollab/backends/device/adapter/responder.hpp"
#include "pollab/backends/device/adapter/subnet.hpp"
#include "pollab/simmodels/cluster/network.hpp"

namespace pollab::device {

class Transport final : sim::Recipient {
 public:
  Transport(const Adapters::Setup& setup, Subnet& subnet);

  [[nodiscard]] Picoseconds lookahead() const { return network_.lookahead(); }
  [[nodiscard]] Picoseconds last_delivery() const { return last_delivery_; }

  /// Both take the data out of `data`.
  void post(Port& sender, const Posting& posting, std::vector<std::byte>& data, Picoseconds now);
  void answer(const Answer& answer, std::vector<std::byte>& data, Picoseconds now);
  /// Drops what the pair is still retrying.
  void abandon(Pair& pair);

  /// By ticket, the reads and atomic operations that their targets have yet to answer.
  [[nodiscard]] const std::map<std::uint64_t, Message*>& questions() const { return questions_; }

 private:
  void on_arrival(sim::Parcel& parcel, Picoseconds now) override;
  void prefetch_for(const sim::Parcel& /*parcel*/) const override {}

  [[nodiscard]] Picoseconds delay_before_leaving(const Message& message) const;
  void deliver_datagram(Message& message, Picoseconds now);
  void deliver_in_order(Message& message, Pair& sender, Picoseconds now);
  void deliver_orphan(Message& message, Picoseconds now);
  void deliver_answer(Message& message, Picoseconds now);

  Verdict offer(Message& message, Picoseconds now);
  Verdict offer_or_give_up(Message& message, const PairSettings& sender, Picoseconds now);
  void retry_later(Message& message, const PairSettings& sender, const Verdict& verdict,
                   Picoseconds now);
  void acknowledge(Message& message, Picoseconds now);
  void finish(Message& message, ibv_wc_status status, Picoseconds due);
  [[nodiscard]] Picoseconds acknowledged_at(const Message& message, Picoseconds now);
  void draw_arrow(const Message& message, Picoseconds landed_at) const;

  const Hardware& hardware_;
  std::uint64_t seed_;
  sim::Trace* trace_;
  Subnet& subnet_;
  sim::Network network_;
  Pool<Message> messages_;
  std::vector<std::uint64_t> posts_;  ///< By rank.
  std::map<std::uint64_t, Message*> questions_;
  Picoseconds last_delivery_{0};
};

}  // namespace pollab::device
