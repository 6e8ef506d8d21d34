#include "pollab/mpi/replay/prepare/rank_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "pollab/mpi/replay/format/collective.hpp"
#include "pollab/mpi/replay/format/polls.hpp"
#include "pollab/mpi/replay/prepare/source.hpp"

namespace pollab::trace {
namespace {

constexpr std::int64_t most_buffer_bytes = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t most_numbers = 1 << 22;
constexpr std::int64_t highest_address = std::int64_t{1} << 62;
constexpr std::int64_t longest_gap_ns = std::int64_t{86'400} * 1'000'000'000;

void require(bool holds, const char* cause) {
  if (!holds) throw BadEvent{cause};
}

bool is_below(std::int64_t number, std::int64_t limit) {
  return number >= 0 && number < limit;
}

void check_member(const char* role, std::int64_t member, std::int32_t size) {
  if (!is_below(member, size))
    throw BadEvent{fmt::format("its {} is rank {}, and there are only {}", role, member, size)};
}

void check_size(std::int64_t bytes) {
  if (!is_below(bytes, most_buffer_bytes + 1))
    throw BadEvent{fmt::format("it has {} bytes, and a buffer has from 0 to under 2 GiB", bytes)};
}

template <class Form>
void check_form(const Head& head, Form last) {
  require(head.form_as<Form>() <= last, "it is of no known form");
}

}  // namespace

RankWriter::RankWriter(TraceFile& file, std::int32_t rank)
    : file_(file), rank_(rank), comms_{{file.header.ranks, rank}, {1, 0}} {
  file_.ranks[static_cast<std::size_t>(rank)].events_begin = file_.scratch.size();
}

void RankWriter::add(Event& event) {
  try {
    check(event);
    const bool is_told = event.kind == Kind::outcome || event.kind == Kind::call_left_out;
    if (is_told && event.gap_ns == 0) return;
    if (is_told) event.kind = Kind::pause;
    if (event.kind <= Kind::pause) event.request = 0;
    const Written written = file_.append(event);
    if (event.request != 0 &&
        (event.kind <= Kind::receive_claimed || event.kind == Kind::collective))
      numbered(event.request, Use::none) = {event.kind == Kind::probe ? Use::message : Use::request,
                                            false, written};
    follow_polling(event, written);
    if (event.kind == Kind::end) finish();
  } catch (const BadEvent& error) {
    Place{rank_, event.number, event.line}.refuse(error.what());
  }
}

void RankWriter::check(Event& event) {
  require(is_below(event.gap_ns, longest_gap_ns), "the gap before it is negative, or over a day");
  event.set(Flag::waiting, false);
  event.set(Flag::probed, false);
  switch (event.kind) {
    case Kind::send:
    case Kind::receive:
    case Kind::probe:
    case Kind::receive_claimed:
      return check_message(event);
    case Kind::complete:
      return check_completion(event);
    case Kind::outcome:
      return take_outcome(event);
    case Kind::cancel:
      numbered(event.request, Use::request).is_being_cancelled = true;
      return;
    case Kind::release:
      return give_up_on(numbered(event.request, Use::request), true);
    case Kind::misses:
      return check_misses(event);
    case Kind::collective:
      return check_collective(event);
    case Kind::make_comm:
      return make_comm(event);
    case Kind::free_comm:
      require(comm(event.comm).size > 0 && event.comm >= first_made_comm, "it frees the world");
      entry_of(comms_, event.comm) = {};
      return;
    case Kind::call_left_out:
      file_.calls_left_out.insert(event.text);
      return;
    case Kind::call_unknown:
      throw BadEvent{cannot_replay(event.text)};
    case Kind::end:
    case Kind::pause:
    case Kind::detach_buffer:
    case Kind::control:
      return;
  }
}

void RankWriter::check_message(Event& event) {
  if (event.kind == Kind::receive_claimed) numbered(event.unit, Use::message).use = Use::none;
  if (event.kind == Kind::probe)
    require(event.has(Flag::claims) == (event.request != 0), "it claims no message");
  check_form(event, SendMode::buffered);
  const Comm& own = comm(event.comm);
  if (event.peer == nobody && event.kind != Kind::probe) {
    event.bytes = event.tag = 0;
    return;
  }
  const bool is_receive = event.kind == Kind::receive;
  if (!is_receive || event.peer != unknown) check_member("peer", event.peer, own.peers());
  require(event.tag >= (is_receive ? unknown : 0), "its tag is negative");
  file_.note_tag(event.tag);
  // Room that is never used costs nothing, so some programs offer all that they can.
  if (event.kind != Kind::send) event.bytes = std::min(event.bytes, most_buffer_bytes);
  note_buffer(event.address, event.bytes, event.has(Flag::packed));
}

void RankWriter::check_collective(Event& event) {
  check_form(event, Operation::exscan);
  const Comm& own = comm(event.comm);
  const auto operation = event.form_as<Operation>();
  require(own.remote_size == 0 || operation == Operation::barrier,
          "only a barrier can be replayed on an intercommunicator");
  if (!has_root(operation)) event.peer = 0;
  check_member("root", event.peer, own.size);
  check_size(event.bytes);
  std::ranges::for_each(event.list, check_size);
  const CollectiveShape shape = shape_of(event, own.size, own.self);
  require(shape.blocks == std::ssize(event.list), "it does not have a size for each rank");
  if (operation == Operation::alltoallv) {
    require(entry_of(event.list, own.self) == entry_of(event.list, own.size + own.self),
            "what it sends to itself is not what it receives");
  }
  const bool is_scatter = operation == Operation::scatter || operation == Operation::scatterv;
  const bool is_in_place = event.has(Flag::in_place);
  if (!is_in_place || is_scatter)
    note_buffer(event.address, shape.input_bytes, event.has(Flag::packed));
  if (!is_in_place || !is_scatter) {
    note_buffer(event.result_address,
                std::max(shape.result_bytes, is_in_place ? shape.input_bytes : 0),
                event.has(Flag::packed_result));
  }
}

void RankWriter::check_completion(const Event& event) {
  check_form(event, Completion::some);
  require(event.unit > 0 && event.unit <= std::ssize(event.list), "it completes no request");
  for (std::size_t at = 0; at < event.list.size(); ++at) {
    Numbered& request = numbered(event.list[at], Use::request);
    if (std::cmp_less(at, event.unit)) request.use = Use::none;
  }
}

void RankWriter::check_misses(const Event& event) {
  const std::vector<Poll> round = polls_in(event.list);
  require(event.unit > 0 && !round.empty() && is_below(event.bytes, longest_gap_ns),
          "its count or its time is out of range");
  for (const Poll& poll : round) {
    if (poll.type != Poll::Type::probe) {
      for (const std::int64_t number : poll.arguments)
        static_cast<void>(numbered(number, Use::request));
      continue;
    }
    require(poll.arguments.size() == 2, "its probe is malformed");
    const std::int32_t peers = comm(poll.arguments[0]).peers();
    if (poll.arguments[1] != unknown) check_member("peer", poll.arguments[1], peers);
  }
}

void RankWriter::make_comm(const Event& event) {
  check_form(event, Making::given);
  const Comm parent = comm(event.comm);
  if (event.form_as<Making>() == Making::intercomm) {
    check_member("leader", event.peer, parent.size);
    check_member("other leader", event.result_address, comm(event.address).peers());
  }
  if (event.request == 0) return;
  require(event.request >= first_made_comm && event.request < most_numbers &&
              entry_of(comms_, event.request).size == 0,
          "the number of its communicator is taken");
  require(event.unit > 0 && event.unit <= std::ssize(event.list), "its communicator is empty");
  for (const std::int64_t member : event.list) check_member("member", member, file_.header.ranks);
  const auto self = std::ranges::find(event.list, rank_) - event.list.begin();
  require(self < event.unit, "the rank is not in its own communicator");
  entry_of(comms_, event.request) = {
      static_cast<std::int32_t>(event.unit), static_cast<std::int32_t>(self),
      static_cast<std::int32_t>(std::ssize(event.list) - event.unit)};
}

void RankWriter::take_outcome(const Event& outcome) {
  Written& posting = numbered(outcome.request, Use::none).posting;
  require(posting.offset != 0, "it names a request that was never started");
  Event told;
  Head& head = told;
  head = posting.head;
  if (outcome.has(Flag::cancelled)) {
    head.set(Flag::cancelled);
  } else if (head.has(Flag::told_later)) {
    head = {head.kind, outcome.form, 0, outcome.comm, outcome.peer, outcome.tag, outcome.bytes};
    told.address = head.kind == Kind::receive ? assumed_receive_address : assumed_send_address;
    told.result_address = assumed_receive_address;
    head.kind == Kind::receive ? check_message(told) : check_collective(told);
  } else if (head.kind == Kind::receive && head.peer != nobody) {
    const bool is_on_live_comm = entry_of(comms_, head.comm).size > 0;
    if (is_on_live_comm) check_member("source", outcome.peer, comm(head.comm).peers());
    require(outcome.peer >= 0 && outcome.tag >= 0, "its source or its tag is negative");
    head.peer = outcome.peer;
    head.tag = outcome.tag;
    file_.note_tag(head.tag);
  }
  posting.head = head;
  file_.rewrite(posting);
}

// Nothing says what became of such a request.
void RankWriter::give_up_on(Numbered& request, bool may_have_matched) {
  request.use = Use::none;
  Head& head = request.posting.head;
  if (head.kind != Kind::receive) return;
  const bool is_wildcard = head.peer == unknown || head.tag == unknown;
  if (!request.is_being_cancelled && !head.has(Flag::told_later) &&
      (may_have_matched || !is_wildcard))
    return;
  head.set(Flag::cancelled);
  file_.rewrite(request.posting);
}

void RankWriter::note_buffer(std::int64_t address, std::int64_t bytes, bool is_packed) {
  check_size(bytes);
  if (bytes == 0) return;
  std::uint64_t& largest = file_.header.largest_buffer_bytes;
  largest = std::max(largest, static_cast<std::uint64_t>(bytes));
  if (is_packed) return;
  require(is_below(address, highest_address), "its buffer has no address");
  addresses_.add(address, bytes);
}

const RankWriter::Comm& RankWriter::comm(std::int64_t number) const {
  require(is_below(number, std::ssize(comms_)) && comms_[static_cast<std::size_t>(number)].size > 0,
          "its communicator was never made, or has been freed");
  return comms_[static_cast<std::size_t>(number)];
}

RankWriter::Numbered& RankWriter::numbered(std::int64_t number, Use use) {
  require(number > 0 && number < most_numbers, "the number of its request is out of range");
  Numbered& found = entry_of(numbered_, number);
  require(found.use == use, use == Use::none ? "its request is still under way"
                                             : "it names a request that is not under way");
  return found;
}

// A loop that ends because a poll has found something was a wait. One that ends otherwise has
// counted its calls, or had work to finish.
void RankWriter::follow_polling(const Event& event, const Written& written) {
  if (event.kind == Kind::misses) {
    // A single call between two pieces of work is the same either way.
    if (!misses_.empty() && last_miss_was_single_) misses_.pop_back();
    last_miss_was_single_ = event.unit == 1 && event.bytes == 0;
    return misses_.push_back(written);
  }
  for (Written& misses : misses_) {
    if (!event.has(Flag::polled)) break;
    misses.head.set(Flag::waiting);
    file_.rewrite(misses);
  }
  misses_.clear();
}

void RankWriter::finish() {
  for (Numbered& request : numbered_) {
    if (request.use != Use::request) continue;
    require(request.posting.head.kind != Kind::collective, "a collective is still under way");
    give_up_on(request, false);
  }
  PreparedRank& place = file_.ranks[static_cast<std::size_t>(rank_)];
  const std::vector<Stretch> stretches = addresses_.packed();
  place.events_end = file_.scratch.append(bytes_of<Stretch>(stretches));
  place.stretches = stretches.size();
  file_.header.window_bytes = std::max(file_.header.window_bytes, addresses_.total_bytes());
}

}  // namespace pollab::trace
