// An erroneous MPI call. It is thrown inside the library, and never leaves it.
#pragma once

#include <fmt/core.h>
#include <mpi.h>

#include <limits>
#include <optional>
#include <span>
#include <string>

namespace pollab::mpi {

struct Error {
  int code = MPI_SUCCESS;
  std::string detail;
  /// Whose handler applies, if the call itself names no communicator.
  MPI_Comm comm = MPI_COMM_NULL;
  /// Set if it is a file's handler that applies. The null file has one too.
  std::optional<MPI_File> file;
  /// Set if it is a window's.
  MPI_Win window = MPI_WIN_NULL;
};

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, fmt::format_string<Values...> text,
                                                 Values... values) {
  throw Error{code, fmt::vformat(text, fmt::make_format_args(values...))};
}

/// The object that a pointer argument names.
template <class T>
T& required(T* argument) {
  if (argument == nullptr) fail(MPI_ERR_ARG, "a required argument is a null pointer");
  return *argument;
}

inline std::size_t checked_count(MPI_Count count) {
  if (count < 0) fail(MPI_ERR_COUNT, "the count {} is negative", count);
  return static_cast<std::size_t>(count);
}

inline int int_or_undefined(MPI_Count count) {
  return count <= std::numeric_limits<int>::max() ? static_cast<int>(count) : MPI_UNDEFINED;
}

/// The elements of an array argument.
template <class T>
std::span<T> required(T* array, int count) {
  if (checked_count(count) == 0) return {};
  return {&required(array), static_cast<std::size_t>(count)};
}

/// A short description of an error class, which begins with its name. Empty if there is none.
[[nodiscard]] std::string_view describe_error(int code);

/// Hands out text as MPI does: terminated, and cut to fit `capacity`. Returns its length.
int copy_text(std::string_view text, char* out, std::size_t capacity);

}  // namespace pollab::mpi
