// Waits, tests, and the other ends of a request.
#include <algorithm>

#include "pollab/mpi/record/intercept.hpp"

namespace pollab::record {
namespace {

using trace::Completion;

/// The requests that one call names. They are looked up first, since the call sets handles to null.
class NamedRequests {
 public:
  NamedRequests(Call& call, int count, const char* handles, Word& statuses, Completion completion)
      : recorder_(*call.recorder), numbers_(recorder_.named_requests), completion_(completion) {
    const SiteMpi& mpi = recorder_.mpi;
    numbers_.resize(static_cast<std::size_t>(std::max(count, 0)));
    recorder_.requests.begin_search();
    bool needs_status = false;
    for (std::size_t at = 0; at < numbers_.size(); ++at) {
      numbers_[at] = recorder_.requests.find(
          mpi.handle_at(handles, at), reinterpret_cast<Word>(handles + at * mpi.handle_bytes()));
      needs_status |= numbers_[at] != 0 && recorder_.requests.at(numbers_[at]).needs_status();
    }
    if (needs_status) {
      recorder_.statuses.resize(numbers_.size());
      call.ask_for_status(statuses, recorder_.statuses.data());
    }
    statuses_ = statuses;
    recorder_.completion.list.clear();
  }

  /// Its status is at `place`.
  void note_complete(int index, int place) {
    if (index < 0 || numbers_[static_cast<std::size_t>(index)] == 0) return;
    const std::int32_t number = std::exchange(numbers_[static_cast<std::size_t>(index)], 0);
    list(number);
    if (recorder_.requests.at(number).needs_status())
      outcomes_.push_back(outcome_of(number, static_cast<std::size_t>(place)));
    recorder_.requests.remove(number);
  }

  void record(bool is_test) {
    trace::Event& event = recorder_.completion;
    event.unit = std::ssize(event.list);
    for (const std::int32_t number : numbers_) {
      if (number != 0) list(number);
    }
    if (event.list.empty()) return;
    if (event.unit == 0) {
      if (is_test)
        recorder_.events.add_miss({static_cast<trace::Poll::Type>(completion_), event.list});
      return;
    }
    event.set_form(completion_);
    event.set(trace::Flag::polled, is_test);
    recorder_.events.add(event);
    for (trace::Event& outcome : outcomes_) recorder_.events.add(outcome);
  }

 private:
  void list(std::int32_t number) {
    recorder_.completion.list.push_back(number);
    if (const std::int32_t send = recorder_.requests.at(number).send_half)
      recorder_.completion.list.push_back(send);
  }

  [[nodiscard]] trace::Event outcome_of(std::int32_t number, std::size_t place) const {
    static const Query was_cancelled{"PMPI_Test_cancelled"};
    const Word status = recorder_.mpi.status_at(statuses_, place);
    trace::Event outcome{trace::Kind::outcome};
    outcome.request = number;
    outcome.peer = recorder_.mpi.source_of(status);
    outcome.tag = recorder_.mpi.tag_of(status);
    outcome.set(trace::Flag::cancelled,
                recorder_.requests.at(number).is_being_cancelled && was_cancelled.of(status) != 0);
    return outcome;
  }

  Recorder& recorder_;
  /// By their place in the call. 0 for one that is not under way.
  std::vector<std::int32_t>& numbers_;
  Completion completion_;
  Word statuses_ = 0;
  std::vector<trace::Event> outcomes_;
};

// Only tests have `done`.

void on_test_all(Call& call, int count, const char* requests, const int* done, Word& statuses) {
  NamedRequests named{call, count, requests, statuses, Completion::all};
  if (!call.forward()) return;
  for (int index = 0; index < count && (done == nullptr || *done != 0); ++index)
    named.note_complete(index, index);
  named.record(done != nullptr);
}

void on_test_any(Call& call, int count, const char* requests, const int* index, const int* done,
                 Word& status) {
  NamedRequests named{call, count, requests, status, Completion::any};
  if (!call.forward()) return;
  if (done == nullptr || *done != 0) named.note_complete(*index, 0);
  named.record(done != nullptr);
}

template <bool is_test>
void on_some(Call& call, int count, const char* requests, const int* completed, const int* indices,
             Word& statuses) {
  NamedRequests named{call, count, requests, statuses, Completion::some};
  if (!call.forward()) return;
  for (int place = 0; place < *completed; ++place) named.note_complete(indices[place], place);
  named.record(is_test);
}

void on_wait_all(Call& call, int count, const char* requests, Word& statuses) {
  on_test_all(call, count, requests, nullptr, statuses);
}

void on_wait_any(Call& call, int count, const char* requests, const int* index, Word& status) {
  on_test_any(call, count, requests, index, nullptr, status);
}

void on_wait(Call& call, const char* request, Word& status) {
  on_test_all(call, 1, request, nullptr, status);
}

void on_test(Call& call, const char* request, const int* done, Word& status) {
  on_test_all(call, 1, request, done, status);
}

/// It counts as the completion, and the wait that follows finds nothing to do.
void on_get_status(Call& call, Handle request, const int* done, Word& status) {
  const auto narrow = static_cast<std::uint32_t>(request);
  const void* variable = &request;
  if (!call.recorder->mpi.is_open_mpi) variable = &narrow;
  on_test(call, static_cast<const char*>(variable), done, status);
}

/// Returns its number, or 0 if it is not under way.
std::int32_t record_call_on(Call& call, trace::Kind kind, const void* request) {
  Recorder& recorder = *call.recorder;
  recorder.requests.begin_search();
  const std::int32_t number =
      recorder.requests.find(recorder.mpi.handle_at(request), reinterpret_cast<Word>(request));
  if (!call.forward() || number == 0) return 0;
  for (const std::int32_t half : {number, recorder.requests.at(number).send_half}) {
    trace::Event event{kind};
    event.request = half;
    if (half != 0) recorder.events.add(event);
  }
  return number;
}

void on_cancel(Call& call, const void* request) {
  if (const std::int32_t number = record_call_on(call, trace::Kind::cancel, request))
    call.recorder->requests.at(number).is_being_cancelled = true;
}

void on_free_request(Call& call, const void* request) {
  call.recorder->persistent.erase(call.recorder->mpi.handle_at(request));
  if (const std::int32_t number = record_call_on(call, trace::Kind::release, request))
    call.recorder->requests.remove(number);
}

}  // namespace

POLLAB_INTERCEPT(Wait, 2, on_wait);
POLLAB_INTERCEPT(Waitall, 3, on_wait_all);
POLLAB_INTERCEPT(Waitany, 4, on_wait_any);
POLLAB_INTERCEPT(Waitsome, 5, on_some<false>);
POLLAB_INTERCEPT(Test, 3, on_test);
POLLAB_INTERCEPT(Testall, 4, on_test_all);
POLLAB_INTERCEPT(Testany, 5, on_test_any);
POLLAB_INTERCEPT(Testsome, 5, on_some<true>);
POLLAB_INTERCEPT(Request_get_status, 3, on_get_status);
POLLAB_INTERCEPT(Cancel, 1, on_cancel);
POLLAB_INTERCEPT(Request_free, 1, on_free_request);

}  // namespace pollab::record
