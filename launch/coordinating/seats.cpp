#include "pollab/launch/coordinating/seats.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace pollab::launch {
namespace {

using Cpu = Topology::Cpu;

/// Seats the ranks of one machine.
class Usher {
 public:
  explicit Usher(const Topology& topology) : topology_(topology) {
    for (const Cpu& cpu : topology.cpus) place_of_.emplace(cpu.number, place_of_.size());
    for (const Topology::Adapter& adapter : topology.adapters) {
      for (const int number : adapter.cpus)
        sockets_near_[adapter.name].insert(cpu_of(number).socket);
    }
  }

  void admit(const Hello& hello, Seat& seat) {
    Guest guest{&seat};
    for (const int number : hello.cpus) guest.cpus.push_back(cpu_of(number));
    // A few ranks stay on one socket, and on one that has an adapter.
    std::ranges::stable_sort(guest.cpus, {}, [this](const Cpu& cpu) {
      const auto place = place_of_.find(cpu.number);
      return std::tuple{adapters_on(cpu.socket).empty(),
                        place != place_of_.end() ? place->second : place_of_.size()};
    });
    for (const Cpu& cpu : guest.cpus) free_cores_.insert(cpu.core);
    guests_.push_back(std::move(guest));
    epoch_ = std::min(epoch_, hello.sent);
  }

  void seat_all(bool progress_threads) {
    // Those with the least choice go first.
    std::ranges::stable_sort(guests_, {}, [](const Guest& guest) { return guest.cpus.size(); });
    std::size_t unseated = guests_.size();
    for (Guest& guest : guests_) {
      guest.own = take(guest, nullptr, true);
      --unseated;
      if (progress_threads && !crowded_)
        guest.seat->progress_cpu = take(guest, guest.own, free_cores_.size() > unseated)->number;
      if (crowded_) break;
    }
    if (!crowded_) share_out_the_rest();
    for (const Guest& guest : guests_) fill_in(guest);
  }

 private:
  struct Guest {
    Seat* seat;
    std::vector<Cpu> cpus;  ///< Those it may use, best first.
    const Cpu* own = nullptr;
  };

  [[nodiscard]] Cpu cpu_of(int number) const {
    const auto place = place_of_.find(number);
    return place != place_of_.end() ? topology_.cpus[place->second] : Cpu{number, -1 - number};
  }

  [[nodiscard]] std::vector<std::string> adapters_on(int socket) const {
    std::vector<std::string> names;
    for (const auto& [name, sockets] : sockets_near_) {
      if (sockets.contains(socket)) names.push_back(name);
    }
    return names;
  }

  /// Where cores are short, a progress thread joins its own rank, and leaves the rest to the
  /// others.
  const Cpu* take(const Guest& guest, const Cpu* beside, bool wants_core) {
    static constexpr Cpu none{unpinned};
    const auto drawbacks = [&](const Cpu& cpu) {
      return std::tuple{taken_.contains(cpu.number), free_cores_.contains(cpu.core) != wants_core,
                        beside != nullptr && cpu.socket != beside->socket,
                        beside != nullptr && cpu.core != beside->core};
    };
    const auto best = std::ranges::min_element(guest.cpus, {}, drawbacks);
    if (best == guest.cpus.end() || !taken_.insert(best->number).second) {
      crowded_ = true;
      return &none;
    }
    if (free_cores_.erase(best->core) == 0) cores_are_shared_ = true;
    return &*best;
  }

  /// A free core goes to a rank of its socket, or to the only rank that may use it.
  void share_out_the_rest() {
    std::map<int, std::vector<Guest*>> allowed_on;
    for (Guest& guest : guests_) {
      add_to_share(guest, guest.own->core);
      for (const Cpu& cpu : guest.cpus) {
        std::vector<Guest*>& allowed = allowed_on[cpu.core];
        if (allowed.empty() || allowed.back() != &guest) allowed.push_back(&guest);
      }
    }
    for (const int core : free_cores_) {
      const std::vector<Guest*>& allowed = allowed_on[core];
      const int socket = std::ranges::find(allowed.front()->cpus, core, &Cpu::core)->socket;
      Guest& best = **std::ranges::min_element(allowed, {}, [socket](const Guest* guest) {
        return std::tuple{guest->own->socket != socket, guest->seat->share.size()};
      });
      if (allowed.size() == 1 || best.own->socket == socket) add_to_share(best, core);
    }
  }

  void add_to_share(const Guest& guest, int core) const {
    for (const Cpu& cpu : guest.cpus) {
      if (cpu.core == core && (&cpu == guest.own || !taken_.contains(cpu.number)))
        guest.seat->share.push_back(cpu.number);
    }
  }

  void fill_in(const Guest& guest) const {
    Seat& seat = *guest.seat;
    seat.epoch = epoch_;
    seat.crowded = crowded_;
    seat.cores_are_shared = cores_are_shared_ && !crowded_;
    if (!crowded_) {
      seat.cpu = guest.own->number;
      seat.locality = locality_of(*guest.own);
      return;
    }
    seat.progress_cpu = unpinned;
    const auto elsewhere = [&](const Cpu& cpu) { return cpu.socket != guest.cpus.front().socket; };
    if (!guest.cpus.empty() && std::ranges::none_of(guest.cpus, elsewhere))
      seat.locality = locality_of(guest.cpus.front());
  }

  /// A socket may be divided, with an adapter on only some of its parts.
  [[nodiscard]] Locality locality_of(const Cpu& cpu) const {
    Locality locality{cpu.socket};
    for (const Topology::Adapter& adapter : topology_.adapters) {
      if (std::ranges::count(adapter.cpus, cpu.number) > 0)
        locality.near_adapters.push_back(adapter.name);
    }
    if (locality.near_adapters.empty()) locality.near_adapters = adapters_on(cpu.socket);
    return locality;
  }

  const Topology& topology_;
  std::map<int, std::size_t> place_of_;
  std::map<std::string, std::set<int>> sockets_near_;
  std::vector<Guest> guests_;
  std::set<int> taken_;
  std::set<int> free_cores_;
  bool crowded_ = false;
  bool cores_are_shared_ = false;
  std::chrono::steady_clock::time_point epoch_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace

std::vector<Seat> assign_seats(const std::vector<Hello>& ranks, bool progress_threads,
                               const Topologies& topologies) {
  const Topology unknown;
  std::vector<Seat> seats(ranks.size());
  std::map<std::string, Usher> ushers;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Hello& hello = ranks[rank];
    const auto known = topologies.find(hello.machine);
    seats[rank].rank = static_cast<Rank>(rank);
    ushers.try_emplace(hello.machine, known != topologies.end() ? known->second : unknown)
        .first->second.admit(hello, seats[rank]);
  }
  for (auto& [machine, usher] : ushers) usher.seat_all(progress_threads);
  return seats;
}

bool separate_unreachable(Placement& placement, const std::vector<Hello>& ranks) {
  const std::set<std::int32_t> nodes{placement.node_of.begin(), placement.node_of.end()};
  std::map<std::pair<std::int32_t, std::uint64_t>, std::int32_t> parts;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    std::int32_t& node = placement.node_of[rank];
    node = parts.try_emplace({node, ranks[rank].network}, parts.size()).first->second;
  }
  return parts.size() > nodes.size();
}

}  // namespace pollab::launch
