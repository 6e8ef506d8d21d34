// Registering users' buffers through the cache.
#pragma once

#include "pollab/engine/engine.hpp"

namespace pollab {

/// Registers the start of the request's buffer until it finishes. The key is zero on failure.
template <Fabric F>
Region Engine<F>::register_buffer(RequestState& request, std::size_t bytes) {
  // Before any lookup: the same address may now be other pages.
  while (const std::optional<AddressRange> unmapped = fabric_.take_unmapped())
    registrations_.forget(*unmapped);
  deregister_retired();

  const AddressRange needed = range_of(request.buffer.first(bytes));
  request.registration = registrations_.acquire(needed);
  if (request.registration == nullptr) request.registration = register_anew(needed);
  if (request.registration == nullptr) return {.remote = {.address = needed.begin}, .bytes = bytes};
  count_registered(request, 1);
  return {.remote = {.address = needed.begin, .key = request.registration->key}, .bytes = bytes};
}

template <Fabric F>
void Engine<F>::count_registered(const RequestState& request, std::int32_t change) {
  if (request.kind == RequestState::Kind::send) registered_sends_ += change;
  if (request.kind == RequestState::Kind::receive) registered_receives_ += change;
}

template <Fabric F>
Registration* Engine<F>::register_anew(AddressRange needed) {
  const auto memory_of = [](AddressRange range) {
    return ConstBytes{reinterpret_cast<const std::byte*>(range.begin), range.end - range.begin};
  };
  const AddressRange widened = registrations_.widened(needed);
  const bool cached =
      config_.registration_cache_entries > 0 && fabric_.may_cache(memory_of(widened));
  AddressRange range = cached ? widened : needed;

  MemoryKey key = fabric_.register_memory(memory_of(range));
  if (key == 0 && registrations_.retire_idle()) {
    // The limit on locked memory may have been used up by the cache itself.
    deregister_retired();
    range = needed;
    key = fabric_.register_memory(memory_of(range));
  }
  if (key == 0) {
    ++counters_.registration_failures;
    return nullptr;
  }
  ++counters_.registrations;
  return &registrations_.add(range, key, cached);
}

template <Fabric F>
void Engine<F>::release_registration(RequestState& request) {
  count_registered(request, -1);
  registrations_.release(*std::exchange(request.registration, nullptr));
  deregister_retired();
}

template <Fabric F>
void Engine<F>::forget_memory(ConstBytes memory) {
  registrations_.forget(range_of(memory));
  deregister_retired();
}

template <Fabric F>
void Engine<F>::deregister_retired() {
  while (const MemoryKey key = registrations_.next_retired()) fabric_.deregister_memory(key);
}

}  // namespace pollab
