// What the bodies of all MPI_T functions share.
#pragma once

#include <algorithm>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/tools.hpp"

namespace pollab::mpi {

/// As `call_any_time`, but errors are only returned: no handler hears of them.
inline int call_without_handler(Body body, const char* name = __builtin_FUNCTION()) {
  int code = MPI_SUCCESS;
  const auto returning_errors = [&](Process& process) {
    try {
      body(process);
    } catch (const Error& error) {
      code = error.code >= MPI_T_ERR_MEMORY ? error.code : MPI_T_ERR_INVALID;
    }
  };
  call_any_time(returning_errors, name);
  return code;
}

/// Runs `use(Tools&)`. With `reads_counters`, those are up to date.
template <class Use>
int with_tools(const Use& use, bool reads_counters = false,
               const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process& process) {
    if (!process.tools || process.tools->users == 0) throw Error{MPI_T_ERR_NOT_INITIALIZED};
    if (process.endpoint != nullptr) process.tools->learn_settings(process.endpoint->config());
    if (process.endpoint != nullptr && reads_counters) process.tools->look(*process.endpoint);
    use(*process.tools);
  };
  return call_without_handler(body, name);
}

// The interface's handles are pointers, to which these cast the library's integers.
template <class Pointer>
Pointer as_tool_handle(int number) {
  return reinterpret_cast<Pointer>(std::intptr_t{number});
}
inline int number_of_tool_handle(const void* handle) {
  return static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
}

template <class List>
const auto& listed_at(const List& list, int index, int code = MPI_T_ERR_INVALID_INDEX) {
  if (index < 0 || static_cast<std::size_t>(index) >= std::size(list)) throw Error{code};
  return list[static_cast<std::size_t>(index)];
}

/// In a list of things that have a `name`.
template <class List>
int index_named(const List& list, const char* name) {
  const std::string_view wanted = &required(name);
  const auto found =
      std::ranges::find_if(list, [&](const auto& one) { return one.name == wanted; });
  if (found == std::end(list)) throw Error{MPI_T_ERR_INVALID_NAME};
  return static_cast<int>(found - std::begin(list));
}

/// A tool passes a null pointer for what it does not want to know.
template <class T>
void give_if_wanted(T* out, std::type_identity_t<T> value) {
  if (out != nullptr) *out = value;
}

/// `length` comes as the room in `out`, and goes back as the room that the whole text needs.
inline void give_text_if_wanted(std::string_view text, char* out, int* length) {
  if (length == nullptr) return;
  if (out != nullptr && *length > 0) copy_text(text, out, static_cast<std::size_t>(*length));
  *length = static_cast<int>(text.size()) + 1;
}

}  // namespace pollab::mpi
