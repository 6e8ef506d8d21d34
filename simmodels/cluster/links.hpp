// The links between adapters, each a first-in, first-out queue of chunks.
//
// A hop takes at least some time, so all chunks that reach a link within a window of that length
// are known when the window opens. One event takes them all across, and only those that share a
// link have to be put in order. Times are those of one event for each hop.
#pragma once

#include <tsl/robin_map.h>

#include <limits>
#include <vector>

#include "pollab/engine/pool.hpp"
#include "pollab/simmodels/cluster/chunk.hpp"
#include "pollab/simmodels/cluster/kernel.hpp"

namespace pollab::sim {

class Network;

/// `each_hop` is for a caller whose own steps follow the times of the kernel's events.
enum class Stepping : std::uint8_t { fewest_events, each_hop };

class Links {
 public:
  Links(Kernel& kernel, Topology& topology, Node nodes, Network& network, Stepping stepping);

  /// From an event of the chunk's own, which no other chunk shares. Only the chunk's adapter feeds
  /// its first link, so it crosses that at once. Network::on_across follows for the last.
  void enter(Chunk chunk);
  /// Calls Network::on_across when the chunk is due.
  [[gnu::noinline]] void offer_when_due(Chunk chunk);

  /// Whether no event comes before that time, so that what is due then needs none either.
  [[nodiscard]] bool is_quiet_until(Picoseconds time) const {
    return stepping_ == Stepping::fewest_events && time < kernel_.quiet_until();
  }
  [[nodiscard]] Picoseconds free_at(LinkId link) const { return states_[link].free_at; }
  void prefetch(LinkId link) const { prefetch_line(&states_[link]); }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  struct State {
    Picoseconds free_at{0};
    std::uint32_t latest = none;  ///< Of the open window's chunks that have yet to cross.
    std::uint32_t kind = 0;       ///< Its place in `kinds_`.
  };
  struct Window final : EventTarget {
    explicit Window(Links& owner) : links(owner) {}
    void on_event(Picoseconds now) override { links.open(*this, now); }
    void prefetch() const override { prefetch_line(chunks.data()); }

    Links& links;
    std::vector<Chunk> chunks;
  };
  /// A chunk with an event to itself.
  struct Loner final : EventTarget {
    explicit Loner(Links& owner) : links(owner) {}
    void on_event(Picoseconds /*now*/) override {
      links.loners_.give_back(*this);
      links.go_on(chunk);
    }
    void prefetch() const override { links.prefetch(chunk.link); }

    Links& links;
    Chunk chunk;
  };

  void cross(Chunk& chunk);
  void go_on(Chunk chunk);
  void wait_for_link(const Chunk& chunk);
  Window& window_of(Picoseconds time);
  [[gnu::noinline]] Window& add_window(std::int64_t number);
  void open(Window& window, Picoseconds now);
  [[gnu::flatten, gnu::noinline]] void cross_together(std::span<Chunk> chunks, Picoseconds now);
  void take_across(Chunk chunk, Picoseconds now);
  [[gnu::noinline]] void sort_rivals(std::span<Chunk> chunks, std::uint32_t latest);

  Kernel& kernel_;
  Topology& topology_;
  Network& network_;
  Stepping stepping_;
  /// A window is 2 to this power picoseconds long. Negative if there are none.
  int window_bits_ = -1;
  std::vector<State> states_;
  /// What the topology says of links. Most share one of a few.
  std::vector<Link> kinds_;

  tsl::robin_map<std::int64_t, Window*> windows_by_number_;
  Pool<Window> windows_;
  Pool<Loner> loners_;

  /// For each chunk of the open window, the one before it there that has the same link.
  std::vector<std::uint32_t> earlier_;
  std::vector<Chunk*> rivals_;
};

}  // namespace pollab::sim
