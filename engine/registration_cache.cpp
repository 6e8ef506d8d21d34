#include "pollab/engine/registration_cache.hpp"

#include <algorithm>
#include <cassert>

namespace pollab {
namespace {

std::uint64_t bytes_of(const Registration& registration) {
  return registration.range.end - registration.range.begin;
}

}  // namespace

Registration* RegistrationCache::acquire(AddressRange range) {
  const auto candidate = first_ending_after(range.begin);
  if (candidate == by_begin_.end()) return nullptr;
  Registration& registration = *candidate->second;
  if (registration.range.begin > range.begin || registration.range.end < range.end) return nullptr;
  if (registration.users++ == 0) {
    assert(idle_bytes_ >= bytes_of(registration));
    idle_bytes_ -= bytes_of(registration);
    in_use_.splice(in_use_.end(), idle_, registration.place);
  }
  return &registration;
}

AddressRange RegistrationCache::widened(AddressRange range) const {
  AddressRange joined = range;
  for (auto entry = first_ending_after(range.begin);
       entry != by_begin_.end() && entry->first < range.end; ++entry) {
    joined.begin = std::min(joined.begin, entry->second->range.begin);
    joined.end = std::max(joined.end, entry->second->range.end);
  }
  return joined;
}

Registration& RegistrationCache::add(AddressRange range, MemoryKey key, bool cached) {
  const auto place =
      in_use_.insert(in_use_.end(), {.range = range, .key = key, .users = 1, .cached = cached});
  place->place = place;
  if (cached) {
    forget(range);
    by_begin_.emplace(range.begin, &*place);
  }
  return *place;
}

void RegistrationCache::release(Registration& registration) {
  assert(registration.users > 0);
  if (--registration.users > 0) return;
  if (!registration.cached) {
    retired_.push_back(registration.key);
    in_use_.erase(registration.place);
    return;
  }
  idle_bytes_ += bytes_of(registration);
  idle_.splice(idle_.end(), in_use_, registration.place);
  while (idle_.size() > most_idle_entries_ || idle_bytes_ > most_idle_bytes_)
    uncache(idle_.front());
}

void RegistrationCache::forget(AddressRange range) {
  if (range.begin == range.end) return;
  auto entry = first_ending_after(range.begin);
  while (entry != by_begin_.end() && entry->first < range.end) uncache(*(entry++)->second);
}

bool RegistrationCache::retire_idle() {
  const bool any = !idle_.empty();
  while (!idle_.empty()) uncache(idle_.front());
  assert(idle_bytes_ == 0);
  return any;
}

MemoryKey RegistrationCache::next_retired() {
  if (retired_.empty()) return 0;
  const MemoryKey key = retired_.back();
  retired_.pop_back();
  return key;
}

RegistrationCache::Index::const_iterator RegistrationCache::first_ending_after(
    std::uintptr_t address) const {
  const auto later = by_begin_.upper_bound(address);
  if (later != by_begin_.begin() && std::prev(later)->second->range.end > address)
    return std::prev(later);
  return later;
}

void RegistrationCache::uncache(Registration& registration) {
  assert(registration.cached);
  by_begin_.erase(registration.range.begin);
  registration.cached = false;
  if (registration.users > 0) return;
  idle_bytes_ -= bytes_of(registration);
  retired_.push_back(registration.key);
  idle_.erase(registration.place);
}

}  // namespace pollab
