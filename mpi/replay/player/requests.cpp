#include "pollab/mpi/replay/player/requests.hpp"

#include <algorithm>
#include <utility>

namespace pollab::trace {
namespace {

/// Those that the recorded call left under way.
std::span<const std::int64_t> bystanders_of(const Event& completion) {
  return std::span{completion.list}.subspan(static_cast<std::size_t>(completion.unit));
}

}  // namespace

MPI_Request* Requests::start(const Event& event) {
  Entry& entry = entry_of(entries_, event.request) = {.was_cancelled = event.has(Flag::cancelled)};
  return &entry.handle;
}

// A cancel that failed in the recorded run must not succeed in this one.
void Requests::cancel(std::int64_t number) {
  Entry& entry = entry_of(entries_, number);
  if (std::exchange(entry.was_cancelled, false) && entry.handle != MPI_REQUEST_NULL)
    MPI_Cancel(&entry.handle);
}

void Requests::release(std::int64_t number) {
  MPI_Request& handle = entry_of(entries_, number).handle;
  if (handle != MPI_REQUEST_NULL) MPI_Request_free(&handle);
}

void Requests::begin(const Event& completion) {
  for (std::int64_t at = 0; at < completion.unit; ++at) {
    MPI_Request& handle = entry_of(entries_, completion.list[static_cast<std::size_t>(at)]).handle;
    if (handle != MPI_REQUEST_NULL) debts_.push_back(std::exchange(handle, MPI_REQUEST_NULL));
  }
}

bool Requests::has_enough(const Event& completion) {
  const auto is_early = [&](std::int64_t number) {
    return entry_of(entries_, number).handle == MPI_REQUEST_NULL;
  };
  return std::ssize(debts_) <= std::ranges::count_if(bystanders_of(completion), is_early);
}

bool Requests::advance(const Event& completion) {
  if (has_enough(completion)) return true;
  call(completion.form_as<Completion>(), completion.has(Flag::polled), bystanders_of(completion));
  return has_enough(completion);
}

void Requests::test(Completion completion, std::span<const std::int64_t> numbers) {
  call(completion, true, numbers);
}

void Requests::pay_debts() {
  if (!debts_.empty()) call(Completion::all, false, {});
}

void Requests::call(Completion completion, bool is_test, std::span<const std::int64_t> numbers) {
  handles_ = debts_;
  for (const std::int64_t number : numbers) handles_.push_back(entry_of(entries_, number).handle);
  const auto count = static_cast<int>(handles_.size());
  MPI_Request* const all = handles_.data();
  int index = 0;
  int done = 0;
  if (completion == Completion::all) {
    is_test ? MPI_Testall(count, all, &done, MPI_STATUSES_IGNORE)
            : MPI_Waitall(count, all, MPI_STATUSES_IGNORE);
  } else if (completion == Completion::any) {
    is_test ? MPI_Testany(count, all, &index, &done, MPI_STATUS_IGNORE)
            : MPI_Waitany(count, all, &index, MPI_STATUS_IGNORE);
  } else {
    indices_.resize(handles_.size());
    (is_test ? MPI_Testsome : MPI_Waitsome)(count, all, &done, indices_.data(),
                                            MPI_STATUSES_IGNORE);
  }
  auto handle = handles_.begin();
  for (MPI_Request& debt : debts_) debt = *handle++;
  for (const std::int64_t number : numbers) entry_of(entries_, number).handle = *handle++;
  std::erase(debts_, MPI_REQUEST_NULL);
}

}  // namespace pollab::trace
