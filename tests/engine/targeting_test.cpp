// The programs that the 2007 patch breaks, under its rule and under the safe one; and what the
// engine promises to any strategy.
#include "engine/scripts.hpp"
#include "pollab/engine/polling/catalog.hpp"

namespace pollab::scripts {
namespace {

using Programs = std::vector<std::function<void(Endpoint&)>>;

JobResult run_under(const std::string& polling, JobSpec job, const Programs& programs,
                    const Conditions& conditions = {}) {
  job.engine.polling = polling;
  ScriptedCluster cluster(job, conditions);
  return run_programs(cluster, programs);
}

void expect_only_2007_hangs(const Programs& programs, const std::string& words,
                            const JobSpec& job = job_with_rings(2),
                            const Conditions& conditions = {}) {
  EXPECT_TRUE(hangs_with(run_under("targeted-2007", job, programs, conditions), words));
  for (const std::string& polling : safe_strategies) {
    EXPECT_TRUE(finishes(run_under(polling, job, programs, conditions))) << polling;
  }
}

void expect_both_finish(const Programs& programs, const JobSpec& job) {
  for (const char* polling : {"targeted-2007", "targeted"}) {
    EXPECT_TRUE(finishes(run_under(polling, job, programs))) << polling;
  }
}

void send_one(Endpoint& self) {
  self.send({}, {0, 7});
}

const Programs large_message_to_rank_0{[](Endpoint& self) {
                                         Buffer buffer(rendezvous_bytes);
                                         self.recv(buffer, {1, 7});
                                         EXPECT_EQ(buffer, patterned(rendezvous_bytes));
                                       },
                                       [](Endpoint& self) {
                                         self.send(patterned(rendezvous_bytes), {0, 7});
                                       }};

TEST(ProgramsItBreaks, ProbeWithNothingPosted) {
  const auto probe = [](Endpoint& self) {
    self.probe({1, 7});
    self.recv({}, {1, 7});
  };
  expect_only_2007_hangs({probe, send_one},
                         "rank 0 waits in a probe for tag 7 from rank 1\n"
                         "rank 0 does not poll the ring from rank 1, which holds data");
}

TEST(ProgramsItBreaks, IprobeLoop) {
  for (const Rank source : {1, any_source}) {
    const auto loop = [source](Endpoint& self) {
      while (!self.iprobe({source, 7})) {
      }
      self.recv({}, {1, 7});
    };
    expect_only_2007_hangs({loop, send_one}, "rank 0 waits in a probe for tag 7");
  }
}

TEST(ProgramsItBreaks, SmallSynchronousSend) {
  expect_only_2007_hangs({[](Endpoint& self) {
                            self.send({}, {1, 7}, synchronously);
                          },
                          [](Endpoint& self) {
                            self.recv({}, {0, 7});
                          }},
                         "a synchronous send of tag 7 to rank 1");
}

TEST(ProgramsItBreaks, ReceivingByCopiedPackets) {
  JobSpec job = job_with_rings(2);
  job.engine.eager_limit = job.engine.ring_slot_bytes / 2;  // So that the pieces use the ring.
  job.engine.ring_slots = 32;
  expect_only_2007_hangs(large_message_to_rank_0, "it is matched, but its data has not all moved",
                         job, {.registration_failure_percent = 100});
}

TEST(ProgramsItBreaks, ReceivingByPutWorksBecauseItsFinishUsesSendRecv) {
  JobSpec job = job_with_rings(2);
  job.engine.rendezvous = Rendezvous::put;
  expect_both_finish(large_message_to_rank_0, job);
}

TEST(ProgramsItBreaks, CancelOfASend) {
  for (const std::size_t bytes : {std::size_t{8}, rendezvous_bytes}) {
    const auto cancel = [bytes](Endpoint& self) {
      const Buffer data(bytes);
      const Request send = self.isend(data, {1, 7});
      self.cancel(send);
      EXPECT_EQ(self.wait(send).outcome, Status::Outcome::cancelled);
      self.send({}, {2, 0});
    };
    const auto listen_elsewhere = [](Endpoint& self) { self.recv({}, {2, 0}); };
    const auto relay = [](Endpoint& self) {
      self.recv({}, {0, 0});
      self.send({}, {1, 0});
    };
    expect_only_2007_hangs({cancel, listen_elsewhere, relay}, "its cancel has not been answered",
                           job_with_rings(3));
  }
}

TEST(ProgramsItBreaks, AFloodOfUnexpectedMessagesRecoversThroughTheSequenceGap) {
  for (const char* polling : {"targeted-2007", "targeted"}) {
    ScriptedCluster cluster(job_with_rings(2, polling));
    const auto slots = static_cast<Tag>(cluster[0].config().ring_slots);
    send_empty(cluster[1], 0, slots);
    cluster.run_until_quiet();
    EXPECT_EQ(cluster[0].counters().unexpected_messages, 0U);

    send_empty(cluster[1], 0, 1, slots);
    cluster.run_until_quiet();
    EXPECT_EQ(cluster[0].counters().unexpected_messages, static_cast<std::uint64_t>(slots) + 1);
    for (Tag tag = 0; tag <= slots; ++tag) EXPECT_EQ(cluster[0].recv({}, {1, any_tag}).tag, tag);
  }
}

/// Rank 1's credits come back on replies that it has not yet asked for.
Programs credits_in_an_unpolled_ring(std::uint64_t& fallbacks) {
  constexpr Tag rounds = 3;
  return {[](Endpoint& self) {
            for (Tag tag = 0; tag < rounds; ++tag) {
              self.recv({}, {1, tag});
              send_empty(self, 1, 1, tag);
            }
          },
          [&fallbacks](Endpoint& self) {
            for (Tag tag = 0; tag < rounds; ++tag) {
              self.send({}, {0, tag});
              self.compute(std::chrono::milliseconds{1});
            }
            fallbacks = self.counters().fallback_ring_full;
            for (Tag tag = 0; tag < rounds; ++tag) self.recv({}, {0, tag});
          }};
}

TEST(ProgramsItBreaks, CreditsInAnUnpolledRingSlowItDownAndWouldHangARingOnlyDesign) {
  JobSpec job = job_with_rings(2);
  job.engine.ring_slots = 2;
  std::uint64_t fallbacks = 0;
  expect_both_finish(credits_in_an_unpolled_ring(fallbacks), job);
  EXPECT_EQ(fallbacks, 1U);

  job.engine.ring_full = RingFull::wait;
  expect_only_2007_hangs(credits_in_an_unpolled_ring(fallbacks),
                         "rank 1 has no credits for its ring at rank 0", job);
}

TEST(ProgramsItBreaks, FinalizeHearsWhatIsStillOwed) {
  expect_both_finish({[](Endpoint& self) {
                        self.detach(self.isend({}, {1, 7}, synchronously));
                      },
                      [](Endpoint& self) {
                        self.recv({}, {0, 7});
                      }},
                     job_with_rings(2));
}

TEST(ProgramsItBreaks, ARankThatOnlySendsEagerlyPollsNoRingUntilItPostsAReceive) {
  for (const char* polling : {"targeted-2007", "targeted"}) {
    ScriptedCluster cluster(job_with_rings(2, polling));
    const Buffer data = patterned(rendezvous_bytes);
    const Request send = cluster[1].isend(data, {0, 7});
    send_empty(cluster[0], 1, 3);
    cluster.run_until_quiet();
    EXPECT_EQ(cluster[0].counters().ring_probes, 0U);
    EXPECT_EQ(cluster.fabric(0).occupied_rings(), std::vector<Rank>{1});

    Buffer buffer(rendezvous_bytes);
    cluster[0].irecv(buffer, {1, 7});
    cluster.run_until_quiet();
    EXPECT_TRUE(cluster[1].status(send));
    EXPECT_EQ(buffer, data);
  }
}

TEST(Waited, HangsWhenTheWaitsComeInTheWrongOrder) {
  const Programs wrong_wait{[](Endpoint& self) {
                              const Request first = self.irecv({}, {1, 0});
                              self.recv({}, {2, 0});
                              self.wait(first);
                            },
                            [](Endpoint& self) {
                              self.send({}, {0, 0}, synchronously);
                              self.send({}, {2, 0});
                            },
                            [](Endpoint& self) {
                              self.recv({}, {1, 0});
                              self.send({}, {0, 0});
                            }};
  EXPECT_TRUE(hangs_with(run_under("waited", job_with_rings(3), wrong_wait),
                         "rank 0 does not poll the ring from rank 1"));
  EXPECT_TRUE(finishes(run_under("targeted", job_with_rings(3), wrong_wait)));
}

/// Receives from each of its sources in turn, and then runs its successor, if it has one.
class ReceiveInTurn final : public Operation {
 public:
  explicit ReceiveInTurn(std::deque<Rank> sources, std::unique_ptr<Operation> successor = nullptr)
      : sources_(std::move(sources)), successor_(std::move(successor)) {}

  Request advance(Endpoint& endpoint) override {
    if (current_ != nullptr) endpoint.release(current_);
    if (sources_.empty())
      return current_ = successor_ ? endpoint.start(std::move(successor_)) : nullptr;
    current_ = endpoint.irecv({}, {sources_.front(), 0});
    sources_.pop_front();
    return current_;
  }

 private:
  std::deque<Rank> sources_;
  std::unique_ptr<Operation> successor_;
  Request current_ = nullptr;
};

TEST(Waited, FollowsNestedOperationsAndPollsNobodyAfterwards) {
  ScriptedCluster cluster(job_with_rings(4, "waited"));
  for (const Rank sender : {1, 2, 3}) send_empty(cluster[sender], 0);
  const Request operation = cluster[0].start(std::make_unique<ReceiveInTurn>(
      std::deque<Rank>{1}, std::make_unique<ReceiveInTurn>(std::deque<Rank>{3, 2})));
  EXPECT_FALSE(cluster[0].test(operation));
  const Request twice[] = {operation, operation};
  cluster[0].wait_all(twice);

  const std::uint64_t probes = cluster[0].counters().ring_probes;
  cluster[0].progress();
  EXPECT_EQ(cluster[0].counters().ring_probes, probes);
}

TEST(HangReport, ForgetsAProbeThatTheProgramHasMovedOnFrom) {
  const std::function<void(Endpoint&, Request)> ways_to_wait[] = {
      [](Endpoint& self, Request request) { self.wait(request); },
      [](Endpoint& self, Request request) {
        self.wait_any({&request, 1});
      },
      [](Endpoint& self, Request request) {
        while (!self.test(request)) {
        }
      }};
  for (const auto& wait : ways_to_wait) {
    const auto program = [&](Endpoint& self) {
      self.iprobe({1, 5});
      wait(self, self.irecv({}, {1, 7}));
    };
    const JobResult result = run_under("full", job_with_rings(2), {program, [](Endpoint&) {}});
    EXPECT_TRUE(hangs_with(result, "a receive of tag 7 from rank 1"));
    EXPECT_FALSE(hangs_with(result, "probe"));
  }
}

/// Polls a peer's ring only once that peer has answered a note.
class AsksFirst final : public PollingStrategy {
 public:
  explicit AsksFirst(StrategyHost& host) : PollingStrategy(host) {
    rules_.hears = {Reason::probe, Reason::awaited};
    schedule_.segments = {{.source = Source::rings, .members = &answered_},
                          {.source = Source::completions}};
  }
  void on_expect(Rank peer, Reason /*reason*/) override { host_.send_note(peer, question); }
  void on_note(Rank peer, std::uint32_t word) override {
    if (word == question) return host_.send_note(peer, answer);
    answered_.insert(peer);
  }

 private:
  enum Note : std::uint8_t { question, answer };
  PeerSet answered_;
};

TEST(StrategyHost, ANoteLeavesBeforeItsRankBeginsToWait) {
  StrategyCatalog catalog;
  catalog.add({.name = "asks-first", .make = make_strategy<AsksFirst>});
  JobSpec job = job_with_rings(2);
  job.engine.strategies = &catalog;
  const auto send_and_stay = [](Endpoint& self) {
    send_empty(self, 0, 1, 7);
    // Finalize would send a packet, and that would end rank 0's poll.
    while (self.counters().control_messages == 0) self.progress();
  };
  const Programs ways_to_wait{[](Endpoint& self) {
                                self.probe({1, 7});
                              },
                              [](Endpoint& self) {
                                self.recv({}, {1, 7});
                              }};
  for (const auto& wait : ways_to_wait) {
    EXPECT_TRUE(finishes(run_under("asks-first", job, {wait, send_and_stay})));
  }
}

/// The ring probes of one pass of rank 0 that finds nothing.
std::uint64_t probes_per_pass(ScriptedCluster& cluster) {
  cluster.run_until_quiet();
  const std::uint64_t before = cluster[0].counters().ring_probes;
  cluster[0].progress();
  return cluster[0].counters().ring_probes - before;
}

TEST(Strategies, AnEmptyPassProbesTheRingsThatEachPromises) {
  const std::pair<const char*, std::uint64_t> promises[] = {
      {"full", 39}, {"targeted", 1}, {"targeted-sweep", 3}, {"doorbell", 0}, {"write-imm", 0}};
  for (const auto& [polling, probes] : promises) {
    ScriptedCluster cluster(job_with_rings(40, polling));
    cluster[0].irecv({}, {17, 0});
    EXPECT_EQ(probes_per_pass(cluster), probes) << polling;
  }
}

TEST(Strategies, TheSweepFindsAMessageThatNobodyExpects) {
  ScriptedCluster cluster(job_with_rings(40, "targeted-sweep"));
  send_empty(cluster[39], 0);
  cluster.deliver_all();
  for (int pass = 0; pass < 20; ++pass) cluster[0].progress();
  EXPECT_EQ(cluster[0].counters().unexpected_messages, 1U);
}

TEST(Strategies, TheHotSetFollowsTheTraffic) {
  JobSpec job = job_with_rings(4, "hot-set");
  job.engine.strategy_values = {{"hot_limit", 1}, {"hot_threshold", 2}, {"hot_window", 4}};
  ScriptedCluster cluster(job);
  const auto announces_after_talking = [&](Rank sender, int messages) {
    bool announces = false;
    for (int sent = 0; sent < messages; ++sent) {
      send_empty(cluster[sender], 0);
      announces = cluster.in_flight(sender, 0).back().completes;
      cluster[0].recv({}, {sender, 0});
      cluster.run_until_quiet();
    }
    return announces;
  };
  EXPECT_EQ(probes_per_pass(cluster), 0U);
  EXPECT_FALSE(announces_after_talking(1, 3));
  EXPECT_TRUE(announces_after_talking(2, 3)) << "the set is full";
  EXPECT_FALSE(announces_after_talking(2, 6)) << "rank 1 has been quiet for a window";
  EXPECT_TRUE(announces_after_talking(1, 1));
  EXPECT_EQ(probes_per_pass(cluster), 1U);
}

TEST(AutoPolling, LooksForANamedMessageAtOnceAfterServingWildcards) {
  ScriptedCluster cluster(job_with_rings(2, "auto"));
  for (int served = 0; served < 12; ++served) {
    const Request wildcard = cluster[0].irecv({}, {any_source, 0});
    send_empty(cluster[1], 0);
    cluster[0].wait(wildcard);
    cluster.run_until_quiet();
  }
  const Buffer beyond_a_slot = patterned(8192);
  Buffer in(beyond_a_slot.size());
  for (int round = 0; round < 3; ++round) {
    const Request wildcard = cluster[0].irecv({}, {any_source, 0});
    send_empty(cluster[1], 0);
    cluster[0].wait(wildcard);

    const Request named = cluster[0].irecv(in, {1, 0});
    cluster[1].send(beyond_a_slot, {0, 0});
    cluster.deliver_all();
    EXPECT_TRUE(cluster[0].test(named));
  }
}

}  // namespace
}  // namespace pollab::scripts
