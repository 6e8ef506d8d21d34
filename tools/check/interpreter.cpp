#include "pollab/tools/check/interpreter.hpp"

namespace pollab::check {
namespace {

/// The sends or receives that one step started. A request is null once its status is known.
struct Batch {
  std::vector<Request> requests;
  std::vector<Status> statuses;
  std::vector<MessageChecker::MessageId> messages;  ///< Of sends.
  std::vector<Bytes> buffers;                       ///< Of receives.
};

class Interpreter {
 public:
  Interpreter(const Program& program, Endpoint& endpoint, MessageChecker& checker,
              WindowChecker& windows, CancelTally& cancels)
      : program_(program),
        endpoint_(endpoint),
        checker_(checker),
        windows_(windows),
        cancels_(cancels),
        sends_(program.exchanges.size()),
        receives_(program.exchanges.size()) {}

  void take(const Step& step) {
    switch (step.kind) {
      case Step::Kind::send:
        return start_sends(step.exchange);
      case Step::Kind::receive:
        return start_receives(step.exchange);
      case Step::Kind::finish_send:
        return finish_sends(step.exchange);
      case Step::Kind::finish_receive:
        return finish_receives(step.exchange);
      case Step::Kind::epoch:
        return windows_.run_epoch(step.exchange, endpoint_);
      case Step::Kind::compute:
        return endpoint_.compute(std::chrono::microseconds{20});
    }
  }

 private:
  void start_sends(std::size_t index) {
    const Exchange& exchange = program_.exchanges[index];
    for (std::uint32_t sent = 0; sent < exchange.count; ++sent) start_send(index);
    if (!exchange.cancels_send) return;

    Batch& batch = sends_[index];
    const Status status = cancel_last(batch);
    checker_.end_send(batch.messages.back(), status, /*may_be_cancelled=*/true);
    batch.requests.pop_back();
    batch.messages.pop_back();
    if (status.outcome == Status::Outcome::cancelled) start_send(index);
  }

  void start_send(std::size_t index) {
    const Exchange& exchange = program_.exchanges[index];
    const MessageChecker::MessageId id = checker_.begin_send(index, endpoint_.rank());
    sends_[index].messages.push_back(id);
    sends_[index].requests.push_back(endpoint_.isend(
        checker_.payload(id), {exchange.destination, exchange.tag, exchange.context},
        {.synchronous = exchange.synchronous, .signal = exchange.signal}));
  }

  void start_receives(std::size_t index) {
    const Exchange& exchange = program_.exchanges[index];
    Batch& batch = receives_[index];
    while (batch.requests.size() < exchange.receive_count()) start_receive(index);
    if (!exchange.cancels_receive) return;

    batch.statuses.resize(batch.requests.size());
    batch.statuses.back() = cancel_last(batch);
    batch.requests.back() = batch.statuses.back().outcome == Status::Outcome::cancelled
                                ? endpoint_.irecv(batch.buffers.back(), exchange.pattern())
                                : nullptr;
  }

  void start_receive(std::size_t index) {
    const Exchange& exchange = program_.exchanges[index];
    Envelope from = exchange.pattern();
    Message claimed = nullptr;
    if (exchange.probe != ProbeStyle::none) {
      if (exchange.claims) checker_.begin_claim(index);
      const Status found = probe(exchange, exchange.claims ? &claimed : nullptr);
      checker_.check_probe(index, found);
      from = {found.source, found.tag, exchange.context};
    }
    const Bytes buffer = checker_.begin_receive(index);
    receives_[index].buffers.push_back(buffer);
    receives_[index].requests.push_back(claimed != nullptr ? endpoint_.imrecv(buffer, claimed)
                                                           : endpoint_.irecv(buffer, from));
  }

  Status probe(const Exchange& exchange, Message* claim) {
    if (exchange.probe == ProbeStyle::blocking) return endpoint_.probe(exchange.pattern(), claim);
    std::optional<Status> found;
    while (!found) found = endpoint_.iprobe(exchange.pattern(), claim);
    return *found;
  }

  Status cancel_last(Batch& batch) {
    endpoint_.cancel(batch.requests.back());
    const Status status = endpoint_.wait(batch.requests.back());
    ++(status.outcome == Status::Outcome::cancelled ? cancels_.granted : cancels_.too_late);
    return status;
  }

  void finish_sends(std::size_t index) {
    Batch& batch = sends_[index];
    const WaitStyle style = program_.exchanges[index].send_wait;
    if (style == WaitStyle::detach) {
      for (const Request request : batch.requests) endpoint_.detach(request);
      return;
    }
    finish(batch, style);
    for (std::size_t sent = 0; sent < batch.messages.size(); ++sent) {
      checker_.end_send(batch.messages[sent], batch.statuses[sent], /*may_be_cancelled=*/false);
    }
  }

  void finish_receives(std::size_t index) {
    Batch& batch = receives_[index];
    finish(batch, program_.exchanges[index].receive_wait);
    for (std::size_t posted = 0; posted < batch.buffers.size(); ++posted) {
      checker_.end_receive(index, batch.buffers[posted], batch.statuses[posted]);
    }
  }

  void finish(Batch& batch, WaitStyle style) {
    std::vector<Request>& requests = batch.requests;
    batch.statuses.resize(requests.size());
    const auto release = [&](std::size_t done) {
      batch.statuses[done] = endpoint_.release(requests[done]);
      requests[done] = nullptr;
    };

    if (style == WaitStyle::any) {
      for (std::size_t done = 0; (done = endpoint_.wait_any(requests)) < requests.size();) {
        release(done);
      }
    } else if (style == WaitStyle::all) {
      endpoint_.wait_all(requests);
    }
    for (std::size_t next = 0; next < requests.size(); ++next) {
      if (requests[next] == nullptr) continue;
      while (style == WaitStyle::test_loop && !endpoint_.status(requests[next])) {
        endpoint_.progress({&requests[next], 1});
      }
      release(next);
    }
  }

  const Program& program_;
  Endpoint& endpoint_;
  MessageChecker& checker_;
  WindowChecker& windows_;
  CancelTally& cancels_;
  std::vector<Batch> sends_;
  std::vector<Batch> receives_;
};

}  // namespace

void interpret(const Program& program, Endpoint& endpoint, MessageChecker& checker,
               WindowChecker& windows, CancelTally& cancels) {
  Interpreter interpreter(program, endpoint, checker, windows, cancels);
  for (const Step& step : program.steps) {
    if (step.rank == endpoint.rank()) interpreter.take(step);
  }
}

}  // namespace pollab::check
