#include "pollab/mpi/replay/prepare/rehearsal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "pollab/mpi/replay/format/collective.hpp"
#include "pollab/mpi/replay/prepare/mail.hpp"
#include "pollab/mpi/replay/prepare/meetings.hpp"
#include "pollab/mpi/replay/prepare/wildcard_groups.hpp"

namespace pollab::trace {
namespace {

/// A rank with more messages and collectives than this under way goes on only if no other can.
constexpr std::int64_t most_under_way = 64;

/// A receive or a probe whose message has not been sent yet.
struct Wish {
  Place place;
  Channel channel;
  /// Of the job, or unknown.
  std::int32_t sender = unknown;
};

struct Actor {
  Actor(TraceFile& file, Groups& groups, std::int32_t its_rank)
      : rank(its_rank),
        reader(file.events_of(rank)),
        wildcards(file.header),
        comms{groups.world(rank), groups.self(rank)} {}

  std::int32_t rank;
  EventReader reader;
  WildcardGroups wildcards;
  std::vector<Membership> comms;
  /// By request. The first is that of a blocking call.
  std::vector<std::optional<Wish>> wishes{std::nullopt};

  /// The event that it is in, if that has begun and not ended.
  bool is_in_event = false;
  Event event;
  std::uint64_t offset = 0;
  std::optional<std::int32_t> group_tag;

  std::int64_t under_way = 0;
  /// Its communicator and its number there, until all have come.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> latest_meeting;
  enum class State : std::uint8_t { ready, held, blocked, ended } state = State::ready;

  [[nodiscard]] Place place() const { return {rank, event.number, event.line}; }
  [[nodiscard]] Membership& comm() { return entry_of(comms, event.comm); }
  /// The one that keeps it in its event.
  [[nodiscard]] const Wish* obstacle() {
    if (event.kind != Kind::complete) return wishes[0] ? &*wishes[0] : nullptr;
    // From the end, which keeps a long MPI_Waitall from being searched again for each message.
    for (; event.unit > 0; --event.unit) {
      const std::optional<Wish>& wish = entry_of(wishes, entry_of(event.list, event.unit - 1));
      if (wish) return &*wish;
    }
    return nullptr;
  }
};

class Rehearsal {
 public:
  explicit Rehearsal(TraceFile& file) : groups_(file.header.ranks), mail_(file) {
    for (std::int32_t rank = 0; rank < file.header.ranks; ++rank) {
      actors_.emplace_back(file, groups_, rank);
      ready_.push_back(rank);
    }
  }

  void run(Source& source) {
    while (!ready_.empty() || !held_.empty()) {
      std::deque<std::int32_t>& queue = ready_.empty() ? held_ : ready_;
      Actor& next = actor(queue.front());
      queue.pop_front();
      advance(next);
    }
    refuse_if_stuck();
    if (mail_.unreceived() == 0) return;
    const Letter& letter = mail_.first_unreceived();
    const std::string what = fmt::format("it sends to rank {} with tag {}, which never receives it",
                                         letter.send.head.peer, letter.send.head.tag);
    if (!source.is_whole) letter.place.refuse(what + ", so the trace is truncated or inconsistent");
    source.notes.insert(fmt::format("the program left {} of its messages unreceived ({}: {})",
                                    mail_.unreceived(), letter.place.text(), what));
  }

 private:
  Actor& actor(std::int32_t rank) { return actors_[static_cast<std::size_t>(rank)]; }

  void wake(Actor& sleeper) {
    if (sleeper.state != Actor::State::blocked) return;
    sleeper.state = Actor::State::ready;
    ready_.push_back(sleeper.rank);
  }

  void advance(Actor& self) {
    self.state = Actor::State::ready;
    do {
      if (!std::exchange(self.is_in_event, true)) begin_event(self);
      if (self.event.kind == Kind::end) {
        self.state = Actor::State::ended;
      } else if (!can_end_event(self)) {
        self.state = Actor::State::blocked;
      } else {
        self.is_in_event = false;
        if (self.under_way > most_under_way) {
          self.state = Actor::State::held;
          held_.push_back(self.rank);
        }
      }
    } while (self.state == Actor::State::ready);
  }

  void begin_event(Actor& self) {
    self.offset = self.reader.position();
    self.reader.read(self.event);
    const Event& event = self.event;
    self.group_tag = self.wildcards.add(event);
    if (event.kind == Kind::collective) attend(self, self.comm());
    if (event.kind == Kind::make_comm) make_comm(self);
    if (event.kind == Kind::release) entry_of(self.wishes, event.request).reset();
    if (event.peer == nobody || event.has(Flag::cancelled)) return;
    if (event.kind == Kind::send) send(self);
    if (event.kind == Kind::receive || event.kind == Kind::probe) receive(self);
  }

  bool can_end_event(Actor& self) {
    const Event& event = self.event;
    if (event.kind == Kind::collective) {
      // Waiting here keeps a wildcard whose match is not known from taking a later phase's message.
      const auto operation = event.form_as<Operation>();
      const bool joins_all = operation == Operation::barrier || operation == Operation::allreduce;
      return !joins_all || event.request != 0 || !self.latest_meeting;
    }
    if (event.kind == Kind::probe && !event.has(Flag::claims)) {
      Letter* letter = mail_.look(self.wishes[0]->channel);
      if (letter == nullptr) return false;
      self.wishes[0].reset();
      Written probe{self.offset, event};
      probe.head.set(Flag::probed, letter->group_tag.has_value());
      letter->probes.push_back(probe);
      if (!letter->group_tag) letter->group_tag = self.group_tag;
    }
    return self.obstacle() == nullptr;
  }

  void send(Actor& self) {
    const Membership& comm = self.comm();
    Actor& receiver = actor(comm.peers[static_cast<std::size_t>(self.event.peer)]);
    const std::optional<Receipt> receipt =
        mail_.send({comm.identity, receiver.rank, comm.self, self.event.tag},
                   {self.place(), {self.offset, self.event}});
    if (!receipt) {
      ++self.under_way;
    } else if (std::optional<Wish>& wish = entry_of(receiver.wishes, receipt->request);
               wish && wish->place.number == receipt->place.number) {
      wish.reset();
    }
    if (receipt || receiver.event.kind == Kind::probe) wake(receiver);
  }

  void receive(Actor& self) {
    const Event& event = self.event;
    const Membership& comm = self.comm();
    const Wish wish{self.place(),
                    {comm.identity, self.rank, event.peer, event.tag},
                    std::cmp_less(static_cast<std::size_t>(event.peer), comm.peers.size())
                        ? comm.peers[static_cast<std::size_t>(event.peer)]
                        : unknown};
    const std::int64_t request = event.kind == Kind::probe ? 0 : event.request;
    std::optional<std::int32_t> sender;
    if (event.kind == Kind::receive || event.has(Flag::claims))
      sender =
          mail_.receive(wish.channel, {wish.place, {self.offset, event}, request, self.group_tag});
    if (sender) {
      --actor(*sender).under_way;
    } else {
      entry_of(self.wishes, request) = wish;
    }
  }

  void attend(Actor& self, Membership& comm) {
    ++self.under_way;
    const auto meeting = self.latest_meeting = {comm.identity, comm.collectives};
    for (const std::int32_t rank : meetings_.attend(comm, self.event, self.place())) {
      Actor& member = actor(rank);
      --member.under_way;
      if (member.latest_meeting != meeting) continue;
      member.latest_meeting.reset();
      wake(member);
    }
  }

  void make_comm(Actor& self) {
    const Event& event = self.event;
    const auto making = event.form_as<Making>();
    if (making != Making::create_group && making != Making::given) attend(self, self.comm());
    if (event.request == 0) return;
    Membership& made = entry_of(self.comms, event.request) = groups_.made_by(self.rank, event);
    if (making != Making::given) attend(self, made);
  }

  /// A wait for a rank that has ended is the cause, and the other waits only follow from it.
  void refuse_if_stuck() {
    std::optional<std::pair<Place, std::string>> first;
    const auto consider = [&](const Place& place, const std::string& what, std::int32_t awaited) {
      if (awaited != unknown && actor(awaited).state == Actor::State::ended) {
        place.refuse(
            fmt::format("{}, which ends at event {} without it, so the trace is truncated "
                        "or inconsistent",
                        what, actor(awaited).event.number));
      }
      if (!first) first = {place, what};
    };
    for (Actor& each : actors_) {
      const Wish* wish = each.state == Actor::State::blocked ? each.obstacle() : nullptr;
      if (wish == nullptr) continue;
      const std::int32_t tag = wish->channel.tag;
      consider(
          wish->place,
          fmt::format("it waits for a message with {} from {}",
                      tag == unknown ? "any tag" : fmt::format("tag {}", tag),
                      wish->sender == unknown ? "any rank" : fmt::format("rank {}", wish->sender)),
          wish->sender);
    }
    for (const auto& [place, call, rank] : meetings_.absences())
      consider(place, fmt::format("{} needs the same call of rank {}", call, rank), rank);
    if (first)
      first->first.refuse(first->second + ", which never comes, so the trace is inconsistent");
  }

  Groups groups_;
  Mail mail_;
  Meetings meetings_;
  std::deque<Actor> actors_;
  std::deque<std::int32_t> ready_;
  std::deque<std::int32_t> held_;
};

}  // namespace

void rehearse(TraceFile& file, Source& source) {
  Rehearsal{file}.run(source);
}

}  // namespace pollab::trace
