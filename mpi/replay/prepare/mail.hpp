// Pairs each message of a trace with its receive, and gives those that wildcards take their tags.
//
// A wildcard in a replay could take a message that the recorded run left for another receive, and
// then hang. So messages for wildcards get tags of their own, one for each group of receives among
// which the order does not matter. The receive stays a wildcard, and is polled for as one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "pollab/mpi/replay/prepare/source.hpp"
#include "pollab/mpi/replay/prepare/trace_file.hpp"

namespace pollab::trace {

/// The source is a member of the communicator, and the destination a rank of the job.
struct Channel {
  std::uint64_t comm = 0;
  std::int32_t destination = 0;
  std::int32_t source = 0;
  std::int32_t tag = 0;

  auto operator<=>(const Channel&) const = default;
};

struct Letter {
  Place place;
  Written send;
  std::vector<Written> probes;
  /// Set once a wildcard probe has found it.
  std::optional<std::int32_t> group_tag;
};

struct Receipt {
  Place place;
  /// A receive, or a probe that claims.
  Written receive;
  std::int64_t request = 0;
  std::optional<std::int32_t> group_tag;
};

class Mail {
 public:
  explicit Mail(TraceFile& file) : file_(file) {}

  /// Returns the receive that was waiting for it.
  std::optional<Receipt> send(const Channel& channel, Letter letter);
  /// Returns the sender, if the message was there already.
  std::optional<std::int32_t> receive(const Channel& pattern, Receipt receipt);
  /// Null if there is no such message yet.
  [[nodiscard]] Letter* look(const Channel& channel);

  [[nodiscard]] std::size_t unreceived() const { return letters_.size(); }
  [[nodiscard]] const Letter& first_unreceived() const { return letters_.begin()->second; }

 private:
  /// With the order of posting.
  using Key = std::pair<Channel, std::uint64_t>;

  [[nodiscard]] std::map<Key, Letter>::iterator earliest_letter(const Channel& pattern);
  void deliver(Letter& letter, Receipt& receipt);

  TraceFile& file_;
  std::map<Key, Letter> letters_;
  std::map<Key, Receipt> receipts_;
  std::uint64_t postings_ = 0;
  bool has_open_patterns_ = false;
};

}  // namespace pollab::trace
