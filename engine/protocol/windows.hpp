// Opening and closing windows, and exposing memory in them.
#pragma once

#include <string>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {

template <Fabric F>
void Engine<F>::open_window(WindowId window, WindowOptions options) {
  if (!windows_.try_emplace(window, OpenWindow{.options = options}).second)
    reject_access("opens it twice", {rank_, window});
  if constexpr (FabricWithWindows<F>) {
    if (staging_ == nullptr && size_ > 1) open_staging();
  }
}

template <Fabric F>
void Engine<F>::close_window(WindowId window) {
  const OpenWindow& closing = window_named(window, rank_);
  for (const Rank holder : closing.lock.holders()) settle(holder, Reason::lock_holder);
  for (const MemoryKey key : closing.memory.keys()) fabric_.deregister_memory(key);
  windows_.erase(window);
  std::erase_if(dealings_, [window](const auto& entry) {
    return entry.first.first == window && entry.second.under_way == 0;
  });
  run_deferred();
}

template <Fabric F>
RemoteAddress Engine<F>::expose(WindowId window, Bytes memory) {
  ExposedMemory& exposed = window_named(window, rank_).memory;
  MemoryKey key = 0;
  if constexpr (FabricWithWindows<F>) {
    if (!memory.empty() && size_ > 1)
      key = register_for_good([&] { return fabric_.register_window(memory); });
  }
  exposed.add(memory, key);
  return {.address = reinterpret_cast<std::uintptr_t>(memory.data()), .key = key};
}

template <Fabric F>
void Engine<F>::withdraw(WindowId window, RemoteAddress exposed) {
  if (!window_named(window, rank_).memory.remove(exposed))
    reject_access("withdraws memory that is not exposed", {rank_, window});
  if (exposed.key != 0) fabric_.deregister_memory(exposed.key);
}

template <Fabric F>
OpenWindow& Engine<F>::window_named(WindowId window, Rank origin) {
  const auto found = windows_.find(window);
  if (found == windows_.end())
    reject_access("uses it while it is not open", {rank_, window}, origin);
  return found->second;
}

template <Fabric F>
void Engine<F>::reject_access(std::string_view what, WindowAt at,
                              std::optional<Rank> origin) const {
  throw RunError{"window " + std::to_string(at.window) + " of rank " + std::to_string(at.rank) +
                 ": rank " + std::to_string(origin.value_or(rank_)) + " " + std::string{what}};
}

template <Fabric F>
void Engine<F>::open_staging() {
  staging_ = std::make_unique<StagingSlots>();
  const Bytes memory{staging_->memory.get(), StagingSlots::slots * StagingSlots::slot_bytes};
  staging_->key = register_for_good([&] { return fabric_.register_memory(memory); });
  for (std::size_t slot = 0; slot < StagingSlots::slots; ++slot)
    staging_->free_slots.push_back(&memory[slot * StagingSlots::slot_bytes]);
}

/// Outside the cache, whose idle entries may have used up the limit on locked memory.
template <Fabric F>
template <class Register>
MemoryKey Engine<F>::register_for_good(Register attempt) {
  MemoryKey key = attempt();
  if (key == 0 && registrations_.retire_idle()) {
    deregister_retired();
    key = attempt();
  }
  ++(key != 0 ? counters_.registrations : counters_.registration_failures);
  return key;
}

template <Fabric F>
void Engine<F>::close_all_windows() {
  while (!windows_.empty()) close_window(windows_.begin()->first);
  if (staging_ != nullptr && staging_->key != 0)
    fabric_.deregister_memory(std::exchange(staging_->key, 0));
}

}  // namespace pollab
