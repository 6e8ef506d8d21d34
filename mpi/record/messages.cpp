// Sends, receives and probes.
#include "pollab/mpi/record/intercept.hpp"

namespace pollab::record {
namespace {

using trace::Event;
using trace::Flag;
using trace::Kind;
using trace::SendMode;

struct Side {
  Word buffer;
  int count;
  Handle type;
  int peer;
  int tag;
};

Event message_event(Recorder& recorder, Kind kind, const Side& side, Handle comm) {
  Event event{kind};
  event.comm = recorder.communicator(comm).number;
  event.peer = recorder.peer(side.peer);
  if (event.peer == trace::nobody) return event;
  const Items items = SiteMpi::items(side.count, side.type);
  event.tag = side.tag;
  event.bytes = items.bytes;
  event.address = static_cast<std::int64_t>(side.buffer) + items.first_byte;
  event.set(Flag::packed, items.has_holes);
  event.set(Flag::any_source, event.peer == trace::unknown);
  event.set(Flag::any_tag, side.tag == SiteMpi::any_tag);
  return event;
}

void take_match(Event& event, const SiteMpi& mpi, Word status) {
  if (event.peer == trace::nobody) return;
  event.peer = mpi.source_of(status);
  event.tag = mpi.tag_of(status);
}

enum class Posting : std::uint8_t { at_once, persistent };

void post_or_keep(Recorder& recorder, Event& event, Word request, Posting posting) {
  if (posting == Posting::at_once) return recorder.post(event, request);
  recorder.persistent[recorder.mpi.handle_at(reinterpret_cast<const void*>(request))] = event;
}

template <SendMode mode, Posting posting = Posting::at_once>
void on_send(Call& call, Word data, int count, Handle type, int to, int tag, Handle comm,
             Word request) {
  if (!call.forward()) return;
  Event event = message_event(*call.recorder, Kind::send, {data, count, type, to, tag}, comm);
  event.set_form(mode);
  post_or_keep(*call.recorder, event, request, posting);
}

template <Posting posting>
void on_receive_request(Call& call, Word buffer, int count, Handle type, int from, int tag,
                        Handle comm, Word request) {
  if (!call.forward()) return;
  Event event =
      message_event(*call.recorder, Kind::receive, {buffer, count, type, from, tag}, comm);
  post_or_keep(*call.recorder, event, request, posting);
}

void on_receive(Call& call, Word buffer, int count, Handle type, int from, int tag, Handle comm,
                Word& status) {
  SiteMpi::Status own{};
  call.ask_for_status(status, &own);
  if (!call.forward()) return;
  Event event =
      message_event(*call.recorder, Kind::receive, {buffer, count, type, from, tag}, comm);
  take_match(event, call.recorder->mpi, status);
  call.recorder->post(event);
}

struct Halves {
  Event receive;
  Event send;
};

Halves halves_of(Recorder& recorder, const Side& out, const Side& in, Handle comm) {
  Halves halves{message_event(recorder, Kind::receive, in, comm),
                message_event(recorder, Kind::send, out, comm)};
  if (out.buffer == in.buffer && halves.send.bytes > 0 && halves.receive.bytes > 0)
    halves.send.set(Flag::packed);
  return halves;
}

/// As libraries make it: a receive, a send, and a wait for both.
void exchange(Call& call, const Side& out, const Side& in, Handle comm, Word& status) {
  SiteMpi::Status own{};
  call.ask_for_status(status, &own);
  if (!call.forward()) return;
  Recorder& recorder = *call.recorder;
  auto [receive, send] = halves_of(recorder, out, in, comm);
  take_match(receive, recorder.mpi, status);

  Event wait{Kind::complete};
  for (Event* half : {&receive, &send}) {
    half->request = wait.list.emplace_back(recorder.requests.numbers.take());
    recorder.post(*half);
  }
  wait.unit = 2;
  recorder.post(wait);
  for (const std::int64_t number : wait.list) recorder.requests.numbers.give_back(number);
}

void on_exchange(Call& call, Word data, int send_count, Handle send_type, int to, int send_tag,
                 Word buffer, int count, Handle type, int from, int tag, Handle comm,
                 Word& status) {
  exchange(call, {data, send_count, send_type, to, send_tag}, {buffer, count, type, from, tag},
           comm, status);
}

void on_replace(Call& call, Word buffer, int count, Handle type, int to, int send_tag, int from,
                int tag, Handle comm, Word& status) {
  exchange(call, {buffer, count, type, to, send_tag}, {buffer, count, type, from, tag}, comm,
           status);
}

void begin_exchange(Call& call, const Side& out, const Side& in, Handle comm, Word request) {
  if (!call.forward()) return;
  Recorder& recorder = *call.recorder;
  auto [receive, send] = halves_of(recorder, out, in, comm);
  // MPICH's status for this request need not say what the wildcard took.
  if (receive.has(Flag::any_source) || receive.has(Flag::any_tag))
    return recorder.name_call(Kind::call_unknown, std::string{call.name} + " with a wildcard");
  recorder.post(receive, request);
  const std::int32_t send_half = recorder.requests.numbers.take();
  send.request = recorder.requests.at(static_cast<std::int32_t>(receive.request)).send_half =
      send_half;
  recorder.post(send);
}

void on_begin_exchange(Call& call, Word data, int send_count, Handle send_type, int to,
                       int send_tag, Word buffer, int count, Handle type, int from, int tag,
                       Handle comm, Word request) {
  begin_exchange(call, {data, send_count, send_type, to, send_tag},
                 {buffer, count, type, from, tag}, comm, request);
}

void on_begin_replace(Call& call, Word buffer, int count, Handle type, int to, int send_tag,
                      int from, int tag, Handle comm, Word request) {
  begin_exchange(call, {buffer, count, type, to, send_tag}, {buffer, count, type, from, tag}, comm,
                 request);
}

void on_start_all(Call& call, int count, const char* requests) {
  Recorder& recorder = *call.recorder;
  // Open MPI may put another request in the place of one that it is still working on.
  std::vector<Handle> before(static_cast<std::size_t>(std::max(count, 0)));
  for (std::size_t at = 0; at < before.size(); ++at)
    before[at] = recorder.mpi.handle_at(requests, at);
  if (!call.forward()) return;
  for (std::size_t at = 0; at < before.size(); ++at) {
    const auto kept = recorder.persistent.find(before[at]);
    if (kept == recorder.persistent.end()) continue;
    Event event = kept->second;
    if (const Handle now = recorder.mpi.handle_at(requests, at); now != before[at]) {
      recorder.persistent.erase(kept);
      recorder.persistent[now] = event;
    }
    recorder.post(event, reinterpret_cast<Word>(requests + at * recorder.mpi.handle_bytes()));
  }
}

void on_start(Call& call, const char* request) {
  on_start_all(call, 1, request);
}

/// Only a probe that does not wait has `found`, and only one that claims has `message`.
void probe(Call& call, int from, int tag, Handle comm, const int* found, const void* message,
           Word& status) {
  SiteMpi::Status own{};
  call.ask_for_status(status, &own);
  if (!call.forward()) return;
  Recorder& recorder = *call.recorder;
  if (found != nullptr && *found == 0) {
    const std::int64_t arguments[] = {recorder.communicator(comm).number, recorder.peer(from)};
    return recorder.events.add_miss({trace::Poll::Type::probe, arguments});
  }
  Event event = message_event(recorder, Kind::probe, {0, 0, Handle{}, from, tag}, comm);
  if (event.peer == trace::nobody) return;
  take_match(event, recorder.mpi, status);
  event.set(Flag::polled, found != nullptr);
  if (message != nullptr) {
    event.set(Flag::claims);
    event.request = recorder.claimed_messages[recorder.mpi.handle_at(message)] =
        recorder.requests.numbers.take();
  }
  recorder.post(event);
}

void on_probe(Call& call, int from, int tag, Handle comm, Word& status) {
  probe(call, from, tag, comm, nullptr, nullptr, status);
}

void on_iprobe(Call& call, int from, int tag, Handle comm, const int* found, Word& status) {
  probe(call, from, tag, comm, found, nullptr, status);
}

void on_mprobe(Call& call, int from, int tag, Handle comm, const void* message, Word& status) {
  probe(call, from, tag, comm, nullptr, message, status);
}

template <bool waits>
void on_receive_claimed(Call& call, Word buffer, int count, Handle type, const void* message,
                        Word status_or_request) {
  Recorder& recorder = *call.recorder;
  const auto claimed = recorder.claimed_messages.find(recorder.mpi.handle_at(message));
  if (!call.forward()) return;
  const bool is_real = claimed != recorder.claimed_messages.end();
  Event event = message_event(recorder, is_real ? Kind::receive_claimed : Kind::receive,
                              {buffer, count, type, is_real ? 0 : recorder.mpi.proc_null, 0},
                              recorder.mpi.self);
  if (is_real) event.unit = claimed->second;
  recorder.post(event, waits ? 0 : status_or_request);
  if (!is_real) return;
  recorder.requests.numbers.give_back(event.unit);
  recorder.claimed_messages.erase(claimed);
}

void on_detach(Call& call) {
  Event event{Kind::detach_buffer};
  if (call.forward()) call.recorder->post(event);
}

}  // namespace

POLLAB_INTERCEPT(Send, 6, on_send<SendMode::standard>);
POLLAB_INTERCEPT(Rsend, 6, on_send<SendMode::standard>);
POLLAB_INTERCEPT(Ssend, 6, on_send<SendMode::synchronous>);
POLLAB_INTERCEPT(Bsend, 6, on_send<SendMode::buffered>);
POLLAB_INTERCEPT(Isend, 7, on_send<SendMode::standard>);
POLLAB_INTERCEPT(Irsend, 7, on_send<SendMode::standard>);
POLLAB_INTERCEPT(Issend, 7, on_send<SendMode::synchronous>);
POLLAB_INTERCEPT(Ibsend, 7, on_send<SendMode::buffered>);
POLLAB_INTERCEPT(Send_init, 7, on_send<SendMode::standard, Posting::persistent>);
POLLAB_INTERCEPT(Rsend_init, 7, on_send<SendMode::standard, Posting::persistent>);
POLLAB_INTERCEPT(Ssend_init, 7, on_send<SendMode::synchronous, Posting::persistent>);
POLLAB_INTERCEPT(Bsend_init, 7, on_send<SendMode::buffered, Posting::persistent>);
POLLAB_INTERCEPT(Recv, 7, on_receive);
POLLAB_INTERCEPT(Irecv, 7, on_receive_request<Posting::at_once>);
POLLAB_INTERCEPT(Recv_init, 7, on_receive_request<Posting::persistent>);
POLLAB_INTERCEPT(Sendrecv, 12, on_exchange);
POLLAB_INTERCEPT(Sendrecv_replace, 9, on_replace);
POLLAB_INTERCEPT(Isendrecv, 12, on_begin_exchange);
POLLAB_INTERCEPT(Isendrecv_replace, 9, on_begin_replace);
POLLAB_INTERCEPT(Start, 1, on_start);
POLLAB_INTERCEPT(Startall, 2, on_start_all);
POLLAB_INTERCEPT(Probe, 4, on_probe);
POLLAB_INTERCEPT(Iprobe, 5, on_iprobe);
POLLAB_INTERCEPT(Mprobe, 5, on_mprobe);
POLLAB_INTERCEPT(Improbe, 6, probe);
POLLAB_INTERCEPT(Mrecv, 5, on_receive_claimed<true>);
POLLAB_INTERCEPT(Imrecv, 5, on_receive_claimed<false>);
POLLAB_INTERCEPT(Buffer_detach, 2, on_detach);

}  // namespace pollab::record
