// The engine's matching, set against the two plain lists with which the MPI standard explains it.
#include <algorithm>
#include <cstring>
#include <list>

#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

class ReferenceMatcher {
 public:
  struct Entry {
    Envelope envelope;
    std::size_t id;
  };

  explicit ReferenceMatcher(WildcardOrder order) : order_(order) {}

  void arrive(Entry message) {
    const auto receive = std::find_if(posted_.begin(), posted_.end(), [&](const Entry& posted) {
      return fits(posted.envelope, message.envelope);
    });
    if (receive == posted_.end()) return unexpected_.push_back(message);
    matches[receive->id] = message;
    posted_.erase(receive);
  }

  void post(Entry receive) {
    const std::optional<Entry> message = probe(receive.envelope);
    if (!message) return posted_.push_back(receive);
    matches[receive.id] = *message;
    withdraw(unexpected_, message->id);
  }

  std::optional<Entry> probe(Envelope pattern) {
    const bool by_rank = pattern.peer == any_source && order_ != WildcardOrder::arrival;
    Rank& turn = turns_[{pattern.context, pattern.tag}];
    const auto place = [&](const Entry& message) {
      return std::pair{message.envelope.peer < turn, message.envelope.peer};
    };
    std::optional<Entry> found;
    for (const Entry& message : unexpected_) {
      if (!fits(pattern, message.envelope)) continue;
      if (!found || (by_rank && place(message) < place(*found))) found = message;
    }
    if (found && by_rank && order_ == WildcardOrder::round_robin) turn = found->envelope.peer + 1;
    return found;
  }

  bool cancel_receive(std::size_t id) { return withdraw(posted_, id); }
  bool cancel_send(std::size_t id) { return withdraw(unexpected_, id); }

  /// The message that each receive has taken.
  std::map<std::size_t, Entry> matches;

 private:
  static bool fits(Envelope pattern, Envelope message) {
    return pattern.context == message.context &&
           (pattern.peer == any_source || pattern.peer == message.peer) &&
           (pattern.tag == any_tag || pattern.tag == message.tag);
  }
  static bool withdraw(std::list<Entry>& entries, std::size_t id) {
    return entries.remove_if([id](const Entry& entry) { return entry.id == id; }) > 0;
  }

  WildcardOrder order_;
  std::list<Entry> posted_;
  std::list<Entry> unexpected_;
  std::map<std::pair<Context, Tag>, Rank> turns_;
};

/// Makes the same random calls on rank 0's engine and on the reference.
class MatchingTrial {
 public:
  explicit MatchingTrial(std::uint64_t seed)
      : dice_(seed), cluster_(draw_job()), reference_(cluster_[0].config().wildcard_order) {}

  void take_random_step() {
    using Step = void (MatchingTrial::*)();
    (this->*dice_.among<Step>({&MatchingTrial::send, &MatchingTrial::send, &MatchingTrial::receive,
                               &MatchingTrial::receive, &MatchingTrial::probe,
                               &MatchingTrial::cancel}))();
    // One message at a time, so that the order of arrival is known.
    cluster_.run_until_quiet();
  }

  void expect_same_matches() {
    for (std::size_t id = 0; id < receives_.size(); ++id) {
      if (receives_[id].cancelled) continue;
      const std::optional<Status> status = cluster_[0].status(receives_[id].request);
      ASSERT_EQ(status.has_value(), reference_.matches.contains(id)) << "receive " << id;
      if (!status) continue;
      const ReferenceMatcher::Entry& message = reference_.matches[id];
      expect_describes(*status, message);
      receives_[id].buffer.resize(status->bytes);
      EXPECT_EQ(receives_[id].buffer, sends_[message.id].buffer) << "receive " << id;
    }
  }

 private:
  static constexpr Rank ranks = 4;
  static constexpr std::size_t large_bytes = 100;

  struct Call {
    Rank rank;
    Buffer buffer;
    Request request = nullptr;
    bool cancelled = false;
  };

  JobSpec draw_job() {
    JobSpec job = job_with_rings(ranks);
    job.engine.fast_path = dice_.among({FastPath::off, FastPath::always, FastPath::adaptive});
    job.engine.ring_threshold = 3;
    job.engine.eager_limit = large_bytes - 1;
    job.engine.wildcard_order = dice_.among(
        {WildcardOrder::arrival, WildcardOrder::lowest_rank, WildcardOrder::round_robin});
    return job;
  }

  Envelope draw_envelope(std::uint32_t wildcard_percent) {
    return {dice_.percent(wildcard_percent) ? any_source : dice_.below(ranks),
            dice_.percent(wildcard_percent) ? any_tag : dice_.below(3), dice_.below(2U)};
  }

  void send() {
    const Envelope from = draw_envelope(0);
    const std::size_t id = sends_.size();
    Call& call = sends_.emplace_back(
        Call{from.peer, patterned(dice_.among<std::size_t>({8, large_bytes}), id)});
    call.request = cluster_[from.peer].isend(call.buffer, {0, from.tag, from.context});
    reference_.arrive({from, id});
  }

  void receive() {
    const Envelope pattern = draw_envelope(35);
    reference_.post({pattern, receives_.size()});
    Call& call = receives_.emplace_back(Call{0, Buffer(large_bytes)});
    call.request = cluster_[0].irecv(call.buffer, pattern);
  }

  void probe() {
    const Envelope pattern = draw_envelope(50);
    const std::optional<Status> found = cluster_[0].iprobe(pattern);
    const std::optional<ReferenceMatcher::Entry> message = reference_.probe(pattern);
    ASSERT_EQ(found.has_value(), message.has_value());
    if (found) expect_describes(*found, *message);
  }

  void cancel() {
    const bool of_send = dice_.percent(50);
    std::deque<Call>& calls = of_send ? sends_ : receives_;
    if (calls.empty()) return;
    const std::size_t id = dice_.below(calls.size());
    Call& call = calls[id];
    if (call.cancelled) return;
    cluster_[call.rank].cancel(call.request);
    cluster_.run_until_quiet();
    call.cancelled =
        cluster_[call.rank].status(call.request).value().outcome == Status::Outcome::cancelled;
    EXPECT_EQ(call.cancelled, of_send ? reference_.cancel_send(id) : reference_.cancel_receive(id));
  }

  void expect_describes(const Status& status, const ReferenceMatcher::Entry& message) {
    EXPECT_EQ(status.source, message.envelope.peer);
    EXPECT_EQ(status.tag, message.envelope.tag);
    EXPECT_EQ(status.bytes, sends_[message.id].buffer.size());
  }

  scripted::Dice dice_;
  std::deque<Call> sends_;
  std::deque<Call> receives_;
  ScriptedCluster cluster_;
  ReferenceMatcher reference_;
};

TEST(Matching, AgreesWithAReferenceMatcherOnRandomPrograms) {
  for (std::uint64_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    MatchingTrial trial(seed);
    for (int step = 0; step < 150; ++step) trial.take_random_step();
    trial.expect_same_matches();
  }
}

/// What rank 0 is charged for one expected, one unexpected and one wildcard message.
std::uint64_t work_beside_unrelated(Tag unrelated) {
  ScriptedCluster cluster(job_with_rings(2, "targeted"));
  for (Tag tag = 0; tag < unrelated; ++tag) cluster[0].irecv({}, {1, tag, /*context=*/1});
  const Request last = cluster[0].irecv({}, {1, 100 + unrelated});
  send_empty(cluster[1], 0, unrelated + 1, /*first_tag=*/100);
  cluster[0].wait(last);
  cluster.run_until_quiet();
  EXPECT_EQ(cluster[0].counters().unexpected_messages, static_cast<std::uint64_t>(unrelated));

  const auto charged = [&] {
    return cluster.host(0).charged(Work::match) + cluster.host(0).charged(Work::bookkeeping);
  };
  const std::uint64_t before = charged();
  const Request expected = cluster[0].irecv({}, {1, 2});
  send_empty(cluster[1], 0, 3);
  cluster[0].wait(expected);
  cluster[0].recv({}, {1, 0});
  cluster[0].recv({}, {any_source, 1});
  return charged() - before;
}

TEST(Matching, IsChargedTheSameBesideThousandsOfUnrelatedReceivesAndMessages) {
  EXPECT_EQ(work_beside_unrelated(5000), work_beside_unrelated(1));
}

TEST(Matching, AnEnvelopeWrittenAsZeroNamesRankZero) {
  ScriptedCluster cluster(job_with_rings(2));
  const Request receive = cluster[1].irecv({}, {0});
  send_empty(cluster[0], 1);
  EXPECT_EQ(cluster[1].wait(receive).source, 0);
}

TEST(Matching, RoundRobinFindsTheOnlyMessageWhenItIsFromThePeerServedLast) {
  for (const Rank sender : {1, 2, 3}) {
    JobSpec job = job_with_rings(4);
    job.engine.wildcard_order = WildcardOrder::round_robin;
    ScriptedCluster cluster(job);
    for (int round = 0; round < 3; ++round) {
      send_empty(cluster[sender], 0);
      cluster.run_until_quiet();
      EXPECT_EQ(cluster[0].iprobe({any_source, 0}).value().source, sender);
      EXPECT_EQ(cluster[0].recv({}, {any_source, 0}).source, sender);
    }
  }
}

}  // namespace
}  // namespace pollab::scripts
