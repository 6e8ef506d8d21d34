#include "pollab/mpi/replay/otf2/rank_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "pollab/mpi/replay/format/collective.hpp"

namespace pollab::trace::otf2 {
namespace {

using Type = Record::Type;

bool begins_with_any(std::string_view name, std::initializer_list<std::string_view> beginnings) {
  return std::ranges::any_of(beginnings,
                             [&](auto beginning) { return name.starts_with(beginning); });
}

bool is_unknown_call(std::string_view name) {
  return begins_with_any(
      name, {"MPI_Win_create", "MPI_Win_allocate", "MPI_Put", "MPI_Accumulate", "MPI_Neighbor_",
             "MPI_Ineighbor_", "MPI_Comm_spawn", "MPI_Comm_connect", "MPI_Comm_accept",
             "MPI_Comm_idup", "MPI_Psend_", "MPI_Precv_"});
}

/// Older tracers note such a call, and nothing of what it does.
bool needs_records(std::string_view name) {
  return begins_with_any(
             name, {"MPI_Barrier", "MPI_Bcast", "MPI_Gather", "MPI_Scatter", "MPI_Allgather",
                    "MPI_Alltoall", "MPI_Allreduce", "MPI_Reduce_scatter", "MPI_Scan", "MPI_Exscan",
                    "MPI_Ibarrier", "MPI_Ibcast", "MPI_Igather", "MPI_Iscatter", "MPI_Iall",
                    "MPI_Ireduce", "MPI_Iscan", "MPI_Iexscan"}) ||
         name == "MPI_Reduce";
}

bool counts_as_computation(std::string_view name) {
  return begins_with_any(name, {"MPI_File_", "MPI_Pack", "MPI_Unpack", "MPI_Reduce_local"});
}

std::int32_t narrowed(std::uint32_t number) {
  return static_cast<std::int32_t>(
      std::min<std::uint32_t>(number, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace

RankReader::RankReader(Source& source, const Definitions& definitions, std::int32_t rank,
                       const EventSink& sink, std::function<IrregularTotals&()> irregular)
    : source_(source),
      definitions_(definitions),
      irregular_(std::move(irregular)),
      events_(sink),
      place_{rank} {
  give_comms();
}

void RankReader::take(const Record& record) {
  place_.number = record.position;
  events_.move_to(record.position);
  if (record.type == Type::tracing_off)
    place_.refuse("the program turns tracing off here, so messages are missing from the archive");
  if (record.type == Type::flush) {
    if (depth_ == 0) add_gap_until(record.time);
    if (counted_until_) counted_until_ = std::max(*counted_until_, record.until);
  } else if (record.type == Type::enter || record.type == Type::leave) {
    const auto region = definitions_.regions.find(record.region);
    if (region == definitions_.regions.end()) return;
    record.type == Type::enter ? enter(region->second, record) : leave(record);
  } else if (depth_ > 0) {
    take_within_call(record);
  } else {
    // Not every tracer puts a region round its records.
    enter("MPI_", record);
    take_within_call(record);
    leave(record);
  }
}

void RankReader::finish() {
  if (depth_ > 0 && !has_finalized_)
    place_.refuse(fmt::format("the events end inside {}, so the archive is truncated", call_));
  Event end{Kind::end};
  add(end);
}

void RankReader::enter(const std::string& region, const Record& record) {
  if (depth_++ > 0) return;
  call_ = region;
  call_has_records_ = false;
  if (is_unknown_call(call_)) place_.refuse(cannot_replay(call_));
  add_gap_until(record.time);
  has_finalized_ |= call_ == "MPI_Finalize";
  if (has_finalized_) counted_until_.reset();
  if (!call_.starts_with("MPI_File_")) return;
  Event left_out{Kind::call_left_out};
  left_out.text = call_;
  add(left_out);
}

void RankReader::leave(const Record& record) {
  if (depth_ == 0) place_.refuse("it leaves an MPI call that was never entered");
  if (--depth_ > 0) return;
  end_call();
  if (counts_as_computation(call_)) add_gap_until(record.time);
  const bool has_begun =
      counted_until_ || call_has_records_ || call_ == "MPI_Init" || call_ == "MPI_Init_thread";
  if (has_begun && !has_finalized_) counted_until_ = record.time;
}

void RankReader::add_gap_until(std::uint64_t time) {
  if (!counted_until_ || time <= *counted_until_) return;
  const double seconds = static_cast<double>(time - *std::exchange(counted_until_, time)) /
                         static_cast<double>(definitions_.ticks_per_second);
  if (seconds > 1e6) place_.refuse("the gap before it is over a day");
  if (probe_) {
    probe_->gap_after_ns += std::llround(seconds * 1e9);
  } else {
    events_.add_gap(std::llround(seconds * 1e9));
  }
}

void RankReader::add(Event& event) {
  end_probe(nullptr);
  events_.add(event);
}

void RankReader::end_probe(const Event* receive) {
  if (!probe_) return;
  const Probe probe = *std::exchange(probe_, std::nullopt);
  if (receive != nullptr) {
    Event found{Kind::probe};
    found.comm = receive->comm;
    found.peer = receive->peer;
    found.tag = receive->tag;
    found.set(Flag::polled, !probe.waits);
    events_.add(found);
  } else if (probe.waits) {
    source_.notes.insert(
        "a probe that no blocking receive follows is left out, since the archive does not say what "
        "it found");
  } else {
    const std::int64_t anyone[] = {world_comm, unknown};
    events_.add_miss({Poll::Type::probe, anyone});
  }
  events_.add_gap(probe.gap_after_ns);
}

void RankReader::end_call() {
  if (!call_has_records_ && needs_records(call_))
    place_.refuse(cannot_replay(call_ + ", of which the archive has only the name"));
  const bool waits = call_ == "MPI_Probe" || call_ == "MPI_Mprobe";
  if (waits || call_ == "MPI_Iprobe" || call_ == "MPI_Improbe") {
    end_probe(nullptr);
    probe_ = Probe{waits};
  }
  if (completed_.empty() && tested_.empty()) return;
  end_probe(nullptr);
  const Completion completion = call_.ends_with("any")    ? Completion::any
                                : call_.ends_with("some") ? Completion::some
                                                          : Completion::all;
  if (completed_.empty()) {
    events_.add_miss({static_cast<Poll::Type>(completion), tested_});
  } else {
    Event event{call_ == "MPI_Request_free" ? Kind::release : Kind::complete};
    event.set_form(completion);
    event.set(Flag::polled, call_.starts_with("MPI_Test"));
    event.request = completed_.front();
    event.unit = std::ssize(completed_);
    event.list = completed_;
    if (completion != Completion::all)
      event.list.insert(event.list.end(), tested_.begin(), tested_.end());
    events_.add(event);
  }
  for (Event& outcome : outcomes_) events_.add(outcome);
  for (const std::int64_t number : completed_) request_numbers_.give_back(number);
  completed_.clear();
  tested_.clear();
  outcomes_.clear();
}

void RankReader::take_within_call(const Record& record) {
  call_has_records_ = true;
  switch (record.type) {
    case Type::send:
    case Type::receive:
      return take_message(record);
    case Type::collective:
      return take_collective(record);
    case Type::making:
      return take_making(record);
    case Type::receive_started:
    case Type::collective_started: {
      Event event{record.type == Type::receive_started ? Kind::receive : Kind::collective};
      event.set(Flag::told_later);
      return start(event, record);
    }
    case Type::tested:
      if (requests_.contains(*record.request)) tested_.push_back(requests_.at(*record.request));
      return;
    case Type::cancelled: {
      Event outcome{Kind::outcome};
      outcome.set(Flag::cancelled);
      complete(record, outcome);
      Event cancel{Kind::cancel};
      cancel.request = completed_.back();
      return add(cancel);
    }
    default:
      return complete(record, std::nullopt);
  }
}

void RankReader::start(Event& event, const Record& record) {
  if (record.request) event.request = requests_[*record.request] = request_numbers_.take();
  add(event);
}

void RankReader::complete(const Record& record, std::optional<Event> outcome) {
  const auto request = requests_.extract(*record.request);
  if (request.empty()) place_.refuse("it completes a request that is not under way");
  completed_.push_back(request.mapped());
  if (!outcome) return;
  outcome->kind = Kind::outcome;
  outcome->request = request.mapped();
  outcomes_.push_back(std::move(*outcome));
}

void RankReader::take_message(const Record& record) {
  const Comm& comm = comm_of(record);
  const bool is_send = record.type == Type::send;
  Event event{is_send ? Kind::send : Kind::receive};
  event.comm = comm.number;
  event.peer = member_of(comm, record.peer);
  event.tag = narrowed(record.tag);
  event.bytes = static_cast<std::int64_t>(record.sent_bytes);
  event.address = is_send ? assumed_send_address : assumed_receive_address;
  if (!is_send && record.request) return complete(record, event);
  if (begins_with_any(call_, {"MPI_Ssend", "MPI_Issend"})) event.set_form(SendMode::synchronous);
  if (begins_with_any(call_, {"MPI_Bsend", "MPI_Ibsend"})) event.set_form(SendMode::buffered);
  // Neither half of an exchange may wait for the other.
  const bool is_exchange = call_.starts_with("MPI_Sendrecv") && !record.request;
  if (is_exchange) event.request = completed_.emplace_back(request_numbers_.take());
  if (!is_send && !is_exchange) end_probe(&event);
  start(event, record);
}

void RankReader::take_collective(const Record& record) {
  Comm& comm = comm_of(record);
  Event event{Kind::collective};
  event.set_form(record.operation);
  event.comm = comm.number;
  if (has_root(record.operation)) event.peer = member_of(comm, record.peer);
  event.address = assumed_send_address;
  event.result_address = assumed_receive_address;
  if (!is_irregular(record.operation)) {
    event.bytes = block_bytes_of(record, static_cast<std::int64_t>(comm.size));
  } else if (record.request) {
    place_.refuse(
        cannot_replay(fmt::format("a non-blocking {} from an archive", name_of(record.operation))));
  } else {
    irregular_().fill(event, record.comm, comm.irregular_collectives++, comm.self, comm.size);
  }
  if (record.operation == Operation::alltoallv) {
    source_.notes.insert(
        "the archive has only each rank's totals of MPI_Alltoallv, so they are spread over all "
        "pairs in proportion, which may make many more messages");
  }
  record.request ? complete(record, event) : add(event);
}

// The new communicator has been given already. This pays for making one.
void RankReader::take_making(const Record& record) {
  if (call_.starts_with("MPI_Init") || record.request) return;
  Event event{Kind::make_comm};
  event.set_form(call_.starts_with("MPI_Comm_split") ? Making::split : Making::create);
  event.comm = comm_of(record).number;
  add(event);
}

// All are given at the start, since the archive names a receive's only when that completes.
void RankReader::give_comms() {
  std::int32_t next_number = first_made_comm;
  for (const auto& [comm, group_number] : definitions_.comms) {
    const Group& group = definitions_.groups.at(group_number);
    const auto self = std::ranges::find(group.members, place_.rank);
    if (group.members.empty()) comms_[comm] = {};
    if (self == group.members.end()) continue;
    comms_[comm] = {next_number, &group, static_cast<std::size_t>(self - group.members.begin()),
                    group.members.size()};
    Event given{Kind::make_comm};
    given.set_form(Making::given);
    given.tag = narrowed(comm);
    given.request = next_number++;
    given.unit = std::ssize(group.members);
    given.list = group.members;
    events_.add(given);
  }
}

RankReader::Comm& RankReader::comm_of(const Record& record) {
  const auto known = comms_.find(record.comm);
  if (known == comms_.end())
    place_.refuse(cannot_replay("a call on an intercommunicator, or on one without this rank"));
  return known->second;
}

std::int32_t RankReader::member_of(const Comm& comm, std::uint32_t peer) const {
  if (comm.group == nullptr || !comm.group->has_global_ranks) return narrowed(peer);
  const std::vector<std::int64_t>& members = comm.group->members;
  return static_cast<std::int32_t>(std::ranges::find(members, std::int64_t{peer}) -
                                   members.begin());
}

}  // namespace pollab::trace::otf2
