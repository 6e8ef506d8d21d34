// Starting threads, and what each thread has of its own.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <mutex>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

extern "C" void* __tls_get_addr(void* index);

namespace pollab::mpi {
namespace {

int start_c11_thread(RankHost& rank, thrd_t* thread, thrd_start_t function, void* argument) {
  using Call = std::pair<thrd_start_t, void*>;
  const auto run = [](void* owned) {
    const Call call = *static_cast<Call*>(owned);
    {
      const CallingAs simulator{nullptr};
      delete static_cast<Call*>(owned);
    }
    return reinterpret_cast<void*>(static_cast<std::intptr_t>(call.first(call.second)));
  };
  auto* call = new Call{function, argument};
  if (HelperThread::start(rank, thread, nullptr, run, call) == 0) return thrd_success;
  const CallingAs simulator{nullptr};
  delete call;
  return thrd_error;
}

void* find_thread_local(RankHost& rank, void* index) {
  const auto* module_and_offset = static_cast<const std::size_t*>(index);
  if (module_and_offset[0] != rank.globals.copy.thread_local_module()) return __tls_get_addr(index);
  std::byte*& block =
      (calling_helper != nullptr ? calling_helper->data : rank.own.thread).thread_locals;
  if (block == nullptr) block = rank.globals.copy.make_thread_locals();
  return block + module_and_offset[1];
}

// Thread-specific values. C11's functions have the same form, and success is 0 in both.

int create_key(pthread_key_t* key, void (*destructor)(void*)) {
  *key = add_thread_key(destructor);
  return 0;
}

int delete_key(pthread_key_t key) {
  remove_thread_key(key);
  return 0;
}

int set_key_value(pthread_key_t key, void* value) {
  set_thread_value(key, value);
  return 0;
}

/// GCC's OpenMP library has one lock for all critical sections that have no name.
std::mutex& critical_section_lock() {
  static std::mutex of_no_rank;
  return calling_rank != nullptr ? calling_rank->own.critical_section_lock : of_no_rank;
}

void enter_critical_section() {
  critical_section_lock().lock();
}

void leave_critical_section() {
  critical_section_lock().unlock();
}

}  // namespace

StandInTable thread_stand_ins() {
  constexpr Serves everyone{.helpers = true, .children = true};
  return {
      {"pthread_create", stand_in_on_any_thread<::pthread_create, HelperThread::start>()},
      {"thrd_create", stand_in_on_any_thread<::thrd_create, start_c11_thread>()},
      {"__tls_get_addr", stand_in<__tls_get_addr, find_thread_local, everyone>()},
      {"pthread_key_create", address_of(create_key)},
      {"pthread_key_delete", address_of(delete_key)},
      {"pthread_setspecific", address_of(set_key_value)},
      {"pthread_getspecific", address_of(thread_value)},
      {"__pthread_key_create", address_of(create_key)},
      {"tss_create", address_of(create_key)},
      {"tss_delete", address_of(delete_key)},
      {"tss_set", address_of(set_key_value)},
      {"tss_get", address_of(thread_value)},
      {"GOMP_critical_start", address_of(enter_critical_section)},
      {"GOMP_critical_end", address_of(leave_critical_section)},
  };
}

}  // namespace pollab::mpi
