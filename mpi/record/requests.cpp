#include "pollab/mpi/record/requests.hpp"

#include <algorithm>

namespace pollab::record {

std::int32_t Requests::add(const Active& request) {
  const std::int32_t number = numbers.take();
  at(number) = request;
  by_handle_[request.handle].push_back(number);
  return number;
}

void Requests::remove(std::int32_t number) {
  const auto found = by_handle_.find(at(number).handle);
  auto& sharers = found.value();
  sharers.erase(std::ranges::find(sharers, number));
  if (sharers.empty()) by_handle_.erase(found);
  if (at(number).send_half != 0) numbers.give_back(at(number).send_half);
  numbers.give_back(number);
}

// Of those that share a handle, the one in the same variable is meant. If the program has copied
// the handle, the oldest has to do.
std::int32_t Requests::find(Handle handle, Word variable) {
  const auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) return 0;
  const auto& sharers = found->second;
  const auto is_free = [&](std::int32_t number) { return at(number).last_search != search_; };
  auto chosen = sharers.end();
  // An array is mostly in the order of posting, so the search goes on where it ended.
  for (std::size_t step = 1; step <= sharers.size() && chosen == sharers.end(); ++step) {
    const std::size_t place = (last_found_at_ + step) % sharers.size();
    if (at(sharers[place]).variable != variable || !is_free(sharers[place])) continue;
    chosen = sharers.begin() + static_cast<std::ptrdiff_t>(place);
    if (sharers.size() > 1) last_found_at_ = place;
  }
  if (chosen == sharers.end()) chosen = std::ranges::find_if(sharers, is_free);
  if (chosen == sharers.end()) return 0;
  at(*chosen).last_search = search_;
  return *chosen;
}

}  // namespace pollab::record
