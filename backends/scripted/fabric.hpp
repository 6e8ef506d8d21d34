// A fabric in memory. It also holds the engine to its side of engine/fabric.hpp, and throws
// RunError when a rule is broken.
#pragma once

#include <list>
#include <map>
#include <string_view>

#include "pollab/backends/scripted/conditions.hpp"
#include "pollab/backends/scripted/registrations.hpp"
#include "pollab/backends/scripted/scheduler.hpp"
#include "pollab/job/job.hpp"

namespace pollab::scripted {

class ScriptedFabric {
 public:
  ScriptedFabric(Rank rank, const JobSpec& spec, const Conditions& conditions, Network& network,
                 Scheduler& scheduler);

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return size_; }
  [[nodiscard]] Picoseconds now() const { return scheduler_.now(); }
  void charge(Work work, std::size_t units);
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring);
  void detach_ring(Rank peer);

  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer);
  PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer);
  Packet ring_front(Rank peer);
  void ring_pop(Rank peer);
  void clear_doorbell(Rank peer);
  bool poll_completions();
  const Completion* completion_front();
  void completion_pop();

  MemoryKey register_memory(ConstBytes memory);
  void deregister_memory(MemoryKey key) { registrations_.remove(key); }
  [[nodiscard]] bool may_cache(ConstBytes) const { return conditions_.may_cache_registrations; }
  std::optional<AddressRange> take_unmapped() { return registrations_.take_unmapped(); }

  EventTicket arm();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  void raise_event() { ++events_; }

  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock();

  void read_counters(Counters& counters) const;
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] std::vector<Rank> occupied_rings() const;

  // For the network.
  /// False while the post needs an entry of the receive queue, and none is free.
  [[nodiscard]] bool accepts(const Post& post) const;
  void receive(Post post);
  void note_delivered(Rank peer);

  // For scripts.
  [[nodiscard]] std::uint64_t charged(Work work) { return charged_[work]; }
  [[nodiscard]] Registrations& registrations() { return registrations_; }
  [[nodiscard]] bool has_ring_to(Rank peer) { return always_rings() || peers_[peer].attached; }
  [[nodiscard]] std::uint64_t lock_count() const { return lock_tickets_; }
  /// Called as `arm` and `wait_event` begin, to make something happen at the worst moment.
  std::function<void()> before_arm;
  std::function<void()> before_wait;

 private:
  struct Peer {
    std::list<Post> ring;  ///< What it has written here.
    bool open = false;
    bool doorbell = false;
    bool attached = false;
    bool connected = false;
    bool room_owed = false;
  };
  struct Prober;

  [[nodiscard]] bool always_rings() const { return config_.fast_path == FastPath::always; }
  [[nodiscard]] bool has_ring_from(Rank peer);
  [[nodiscard]] bool lock_wanted() const { return lock_tickets_ - lock_served_ > 1; }
  void require(bool rule_kept, std::string_view complaint) const;
  /// Begins a call that the lock guards.
  void enter();
  bool has_room(Rank peer);
  bool ring_holds_packet(Rank peer);
  PostResult post_transfer(Post::Kind kind, Rank peer, const Transfer& transfer);
  void receive_ring_write(Post post);
  void move_bytes(const Post& post);
  void await_arrival(const PollLimit& limit);
  /// Parks the calling thread, and adds the time to `account` if it is the application's.
  void spend(std::uint64_t& account, const Scheduler::Condition& ready, Picoseconds deadline);

  Rank rank_;
  Rank size_;
  const EngineConfig& config_;
  const Conditions& conditions_;
  Network& network_;
  Scheduler& scheduler_;
  Dice dice_;

  std::map<Rank, Peer> peers_;
  std::vector<Rank> doorbells_to_clear_;
  std::list<Post> completion_queue_;
  std::size_t fetched_ = 0;  ///< The first entries of the queue, which the engine has been given.
  Completion completion_;
  std::uint32_t free_receive_entries_;
  bool lending_ = false;
  std::uint64_t arrivals_ = 0;

  Registrations registrations_;
  std::uint64_t registration_attempts_ = 0;
  EventTicket events_ = 0;
  bool armed_ = false;

  Scheduler::Thread* progress_thread_ = nullptr;
  const Scheduler::Thread* lock_holder_ = nullptr;
  std::uint64_t lock_tickets_ = 0;
  std::uint64_t lock_served_ = 0;

  Counters counters_;
  std::map<Work, std::uint64_t> charged_;
};

static_assert(Fabric<ScriptedFabric>);

}  // namespace pollab::scripted
