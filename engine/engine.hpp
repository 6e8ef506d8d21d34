// The progress, matching and fast-path engine of one rank. Each concern is defined in its own file
// under protocol/; docs/extending/architecture.md follows a message through them.
#pragma once

#include <map>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/engine/fabric.hpp"
#include "pollab/engine/matching.hpp"
#include "pollab/engine/peer.hpp"
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/registration_cache.hpp"
#include "pollab/engine/sent_traffic.hpp"
#include "pollab/engine/window.hpp"

namespace pollab {

/// A small message's path is compiled as a few `flatten` functions, which inline all that they call
/// except the rare steps that are marked `noinline`.
template <Fabric F>
class Engine final : public Endpoint, public OneSided, private StrategyHost {
 public:
  /// The fabric and the settings must outlive the engine.
  Engine(F& fabric, const EngineConfig& config);

  [[nodiscard]] Rank rank() const override { return rank_; }
  [[nodiscard]] Rank size() const override { return size_; }
  [[nodiscard]] const EngineConfig& config() const override { return config_; }
  [[nodiscard]] Rank node_of(Rank rank) const override {
    if constexpr (FabricWithNodes<F>) return fabric_.node_of(rank);
    return rank;
  }

  [[gnu::flatten]] Request isend(ConstBytes data, Envelope to, SendOptions options = {}) override;
  [[gnu::flatten]] Request irecv(Bytes buffer, Envelope from) override;
  Request imrecv(Bytes buffer, Message claimed) override;
  Request start(std::unique_ptr<Operation> operation) override;
  void cancel(Request request) override;

  [[gnu::flatten]] void send(ConstBytes data, Envelope to, SendOptions options = {}) override {
    conclude(isend(data, to, options));
  }
  [[gnu::flatten]] Status recv(Bytes buffer, Envelope from) override {
    return conclude(irecv(buffer, from));
  }

  void progress(std::span<const Request> tested = {}) override;
  void wait_all(std::span<const Request> requests) override;
  std::size_t wait_any(std::span<const Request> requests) override;
  std::optional<Status> iprobe(Envelope from, Message* claim = nullptr) override;
  Status probe(Envelope from, Message* claim = nullptr) override;

  [[nodiscard]] std::optional<Status> status(Request request) override;
  Status release(Request request) override;
  [[gnu::flatten]] void release_all(std::span<const Request> requests) override {
    for (const Request request : requests) release(request);
  }
  [[nodiscard]] const std::uint64_t* completion_count() const override {
    return &completed_requests_;
  }
  void detach(Request request) override;
  void forget_memory(ConstBytes memory) override;
  void finalize() override;
  void fast_forward(double factor) override;

  [[nodiscard]] OneSided& one_sided() override { return *this; }
  void open_window(WindowId window, WindowOptions options) override;
  void close_window(WindowId window) override;
  RemoteAddress expose(WindowId window, Bytes memory) override;
  void withdraw(WindowId window, RemoteAddress exposed) override;
  Request put(ConstBytes data, WindowAt to, RemoteAddress place) override;
  Request get(Bytes buffer, WindowAt from, RemoteAddress place) override;
  Request update(AtomicUpdate change, Bytes before, WindowAt at, RemoteAddress place) override;
  Request ask(std::vector<std::byte> question, Bytes answer, WindowAt at) override;
  Request tell(std::vector<std::byte> question, WindowAt at) override;
  Request flush(WindowAt at) override;
  Request lock(WindowAt at, LockMode mode) override;
  Request unlock(WindowAt at) override;

  [[nodiscard]] Picoseconds now() override { return fabric_.now(); }
  void charge(Work work, std::size_t units) override { fabric_.charge(work, units); }
  void compute(Picoseconds cpu_time) override { fabric_.compute(cpu_time); }
  void sleep(Picoseconds duration) override { fabric_.sleep(duration); }

  [[nodiscard]] Counters counters() override;
  [[nodiscard]] Footprint footprint() override { return fabric_.footprint(); }
  [[nodiscard]] std::string describe_wait() override;
  [[nodiscard]] Counters counters_and_traffic(TrafficCells& sent) override {
    sent = traffic_.take();
    return counters();
  }
  void annotate([[maybe_unused]] const Annotation& annotation) override {
    if constexpr (FabricWithAnnotations<F>) fabric_.annotate(annotation);
  }

  std::optional<Nap> prepare_nap(std::span<const Request> awaited,
                                 std::span<const Rank> probed) override;
  void nap(Nap prepared) override { fabric_.wait_event(prepared.ticket, prepared.deadline); }
  void end_nap() override { fabric_.raise_event(); }

  // For a progress thread.
  /// Polls until something is found and handled, or until the limit. Says whether anything
  /// happened.
  [[gnu::flatten, gnu::noinline]] bool poll(const PollLimit& limit);
  /// Looks everywhere, having armed. Returns a ticket to sleep on if there was nothing to do.
  std::optional<EventTicket> prepare_to_sleep();
  [[nodiscard]] Picoseconds wake_deadline() { return strategy_->schedule().deadline; }

  /// Calls `visit(address, bytes)`. It is in protocol/working_set.hpp.
  template <class Visit>
  void visit_working_set(Visit visit) const;
  /// The part of that which an empty test touches.
  template <class Visit>
  void visit_testing_set(Visit visit) const;

 private:
  using Stage = RequestState::Stage;

  struct ParkedPacket {
    PacketHeader header;
    PayloadCopy payload;
  };
  struct Addressed {
    Rank peer;
    Outgoing outgoing;
  };

  /// For a fabric that divides time by sampling: what follows is the caller's own work.
  void note_return() {
    if constexpr (requires { fabric_.resume_application(); }) fabric_.resume_application();
  }

  void allow_late_copies([[maybe_unused]] bool allowed) {
    if constexpr (FabricWithLateCopies<F>) fabric_.allow_late_copies(allowed);
  }

  /// A fabric may model a library that searches lists, where this engine hashes.
  template <class Queue, class Entry>
  void charge_search(const Queue& queue, const Entry* found) {
    fabric_.charge(Work::match, 1);
    if constexpr (requires { fabric_.charge_queue_search(std::size_t{0}); })
      fabric_.charge_queue_search(queue.entries_before(found));
  }

  // protocol/strategy_host.hpp
  [[nodiscard]] const PeerSet& rings() const override { return rings_; }
  [[nodiscard]] std::int64_t setting(std::string_view name) const override;
  void charge_bookkeeping(std::size_t units) override { fabric_.charge(Work::bookkeeping, units); }
  void send_note(Rank peer, std::uint32_t word) override;
  void expect(Rank peer, Reason reason);
  void settle(Rank peer, Reason reason);
  void expect_for(RequestState& request, Rank peer, Reason reason);
  void settle_for(RequestState& request);
  void mark_awaited(std::span<const Request> requests, bool awaited);
  [[gnu::noinline]] void tell_awaited(std::span<const Request> requests, bool awaited);

  // protocol/requests.hpp
  void check_envelope(Envelope envelope, bool wildcards_allowed) const;
  [[noreturn, gnu::noinline]] void reject_envelope(Envelope envelope) const;
  [[noreturn, gnu::noinline]] void reject_release() const;
  RequestState& new_request(RequestState::Kind kind, Stage stage, Envelope envelope, Bytes buffer);
  void finish(RequestState& request);
  void announce_if_complete(RequestState& request);
  [[gnu::noinline]] void hand_on(RequestState& request);
  void advance_operation(RequestState& request);
  template <class T>
  void defer(std::vector<T>& list, const T& work) {
    list.push_back(work);
    has_deferred_ = true;
  }
  void run_deferred();
  [[gnu::noinline]] void empty_deferred_lists();

  // protocol/sending.hpp
  void send_plainly(RequestState& send, ConstBytes data, Envelope to);
  [[gnu::noinline]] void begin_special_send(RequestState& send, SendOptions options);
  void submit(Peer& peer, const Outgoing& outgoing);
  [[nodiscard]] bool is_clear(const Peer& peer) const;
  [[gnu::noinline]] void set_aside(Peer& peer, const Outgoing& outgoing);
  void add_to_backlog(Peer& peer, const Outgoing& outgoing);
  void loop_back(Peer& self, const Outgoing& outgoing);
  bool try_post(Peer& peer, const Outgoing& outgoing);
  bool try_post_packet(Peer& peer, const Packet& packet, RequestState* request);
  bool post_on(Channel channel, Peer& peer, Packet packet);
  void after_posting(const Packet& packet, RequestState* request, std::uint32_t sequence);
  void count_message(RequestState& send, std::uint32_t sequence);
  [[nodiscard]] bool may_use_ring(PacketKind kind, std::uint8_t flags) const;
  [[nodiscard]] bool one_sided_may_use_ring(PacketKind kind, std::uint8_t flags) const;
  [[nodiscard]] bool should_signal(const Packet& packet) const;

  // protocol/flow_control.hpp
  void send_unsequenced(Peer& peer, const Outgoing& outgoing);
  void free_slot(Peer& peer);
  [[gnu::noinline]] void return_credits(Peer& peer);
  void take_credits(Peer& peer, std::uint16_t credits);
  [[gnu::noinline]] void stall(Peer& peer);
  void unstall(Peer& peer);
  [[gnu::noinline]] void flush_backlog(Peer& peer);
  [[gnu::noinline]] void retry_refused_posts();
  [[gnu::noinline]] void consider_ring_for(Peer& peer, std::uint32_t packets);
  [[gnu::noinline]] void accept_ring(Peer& peer, RemoteAddress ring);
  void give_up_ring(Rank rank) override;
  void close_ring(Rank rank) override { defer(rings_to_close_, rank); }
  void close_rings();
  [[nodiscard]] std::size_t rings_beside(Rank peer) const override { return granted_.beside(peer); }

  // protocol/progress.hpp
  void take_hit(const PollResult& hit);
  void take_ring_packet(Peer& peer);
  [[gnu::flatten, gnu::noinline]] void read_ring(Peer& peer, std::uint32_t most_packets);
  [[gnu::noinline]] void drain_ring(Rank peer);
  [[gnu::flatten, gnu::noinline]] void take_completions();
  void take_sent_packet(Peer& peer, const Packet& packet);
  [[gnu::noinline]] void take_ring_offer(Peer& peer, const Packet& packet);
  [[gnu::noinline]] void take_notice(Completion notice);
  [[gnu::noinline]] void close_sequence_gap(Peer& peer);

  // protocol/waiting.hpp
  class Blocked;
  template <class Done>
  void wait_until(Done done);
  void wait_for_something();
  [[gnu::noinline]] void wait_patiently();
  Status conclude(Request request);

  // protocol/ordering.hpp
  void accept(Peer& peer, const Packet& packet, Channel channel);
  [[gnu::noinline]] void park(Peer& peer, const Packet& packet);
  [[gnu::noinline]] void release_parked(Peer& peer);
  [[gnu::noinline]] void dispatch(Peer& peer, const Packet& packet);

  // protocol/receiving.hpp
  void match_arrival(Peer& peer, const Packet& message);
  [[gnu::noinline]] void receive_unexpected(RequestState& receive, UnexpectedMessage& message);
  void fulfil(RequestState& receive, Peer& peer, const Packet& message);
  [[gnu::noinline]] void acknowledge(Peer& peer, const PacketHeader& message);
  void copy(std::byte* to, ConstBytes from);

  // protocol/probing.hpp
  UnexpectedMessage* search_unexpected(Envelope from);
  void poll_for_probe(Rank source);
  Status report_probe(UnexpectedMessage& message, Message* claim);

  // protocol/rendezvous.hpp
  [[gnu::noinline]] Region offer_buffer(RequestState& send);
  [[gnu::noinline]] void begin_rendezvous(RequestState& receive, Peer& peer, Region source);
  void on_clear_to_send(Peer& peer, const Packet& packet);
  void send_by_copying(Peer& peer, RequestState& send, std::size_t bytes,
                       std::uint32_t receive_token);
  void on_data(const Packet& packet);
  [[gnu::noinline]] void on_transfer_done(RequestState& request);
  void finish_get(RequestState& receive);

  // protocol/registration.hpp
  Region register_buffer(RequestState& request, std::size_t bytes);
  void count_registered(const RequestState& request, std::int32_t change);
  Registration* register_anew(AddressRange needed);
  [[gnu::noinline]] void release_registration(RequestState& request);
  void deregister_retired();

  // protocol/cancelling.hpp
  void withdraw_queued(RequestState& send);
  void on_cancel(Peer& peer, const PacketHeader& header);
  void on_cancel_reply(const PacketHeader& header);

  // protocol/windows.hpp
  OpenWindow& window_named(WindowId window, Rank origin);
  [[noreturn]] void reject_access(std::string_view what, WindowAt at,
                                  std::optional<Rank> origin = {}) const;
  void open_staging();
  template <class Register>
  MemoryKey register_for_good(Register attempt);
  void close_all_windows();

  // protocol/accessing.hpp
  Request begin_transfer(PacketKind kind, Bytes buffer, WindowAt at, RemoteAddress place);
  RequestState& new_access(PacketKind kind, Bytes buffer, WindowAt at);
  Request started(RequestState& request);
  static ConstBytes keep(RequestState& request, ConstBytes payload);
  [[gnu::noinline]] void finish_access(RequestState& request);
  bool try_adapter_transfer(RequestState& request);
  bool updates_by_adapter(WindowId window, RemoteAddress place);
  void fill_staging_slots();
  void submit_to_adapter(RequestState& request);
  [[gnu::noinline]] bool try_post_access(RequestState& request);
  void on_access_done(RequestState& request);
  void have_served(RequestState& request, ConstBytes payload, bool wants_answer);
  void send_access(RequestState& request, ConstBytes payload, std::uint32_t token, unsigned flags);
  [[gnu::noinline]] void on_answer(const Packet& answer);

  // protocol/synchronizing.hpp
  Request begin_flush(PacketKind kind, WindowAt at);
  void continue_flushes(WindowAt at);
  void count_under_way(RequestState& request);
  Dealings& dealings_with(WindowAt at) { return dealings_[{at.window, at.rank}]; }
  [[nodiscard]] Dealings::Lock lock_state(WindowAt at) const;

  // protocol/serving.hpp
  [[gnu::noinline]] void serve(Peer& origin, const Packet& request);
  Bytes memory_for(const Peer& origin, const PacketHeader& request, std::uint64_t bytes);
  void serve_update(Peer& origin, const Packet& request);
  void serve_question(Peer& origin, const Packet& piece, OpenWindow& window);
  void grant_locks(OpenWindow& window, WindowId id);
  void send_answer(Peer& origin, const PacketHeader& request, ConstBytes memory,
                   std::vector<std::byte> owned = {});

  F& fabric_;
  const EngineConfig& config_;
  const Rank rank_;
  const Rank size_;
  Counters counters_;
  SentTraffic traffic_{rank_, size_};

  PeerTable peers_;
  PeerSet rings_;
  std::unique_ptr<PollingStrategy> strategy_;
  StrategyRules rules_;
  const bool peers_may_sleep_ =
      config_.may_block() || config_.progress_thread == ProgressThread::interrupt;

  PostedReceives posted_;
  UnexpectedMessages unexpected_;
  std::map<std::pair<Rank, std::uint32_t>, ParkedPacket> parked_;
  RegistrationCache registrations_;

  PeerTally granted_{*this};
  PeerSet backlogged_;
  std::vector<Addressed> refused_unsequenced_;

  // Work that must wait until no packet is on loan and no hook is running.
  std::vector<Addressed> notes_;
  std::vector<Rank> rings_to_close_;
  std::vector<RequestState*> ready_operations_;
  bool has_deferred_ = false;
  bool running_deferred_ = false;

  std::uint64_t completed_requests_ = 0;
  std::size_t detached_sends_ = 0;
  std::int32_t registered_sends_ = 0;
  std::int32_t registered_receives_ = 0;
  std::uint32_t closing_children_ = 0;
  bool closed_ = false;

  // For `describe_wait`.
  std::span<const Request> blocked_on_;
  std::optional<Envelope> probing_for_;

  std::map<WindowId, OpenWindow> windows_;
  std::map<std::pair<WindowId, Rank>, Dealings> dealings_;
  std::unique_ptr<StagingSlots> staging_;  ///< From the first window on.

  // Last, because an unfinished operation's destructor may call the engine.
  Pool<RequestState> requests_;
};

}  // namespace pollab
