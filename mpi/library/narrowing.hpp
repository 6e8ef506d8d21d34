// Turns the arguments of a call with 64-bit counts into those of its MPI 3.1 form.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

class Narrowing {
 public:
  /// What becomes an int: nothing, the argument, each element of it, or what it points to.
  enum class Change : std::uint8_t { none, value, list, result };

  /// `parameters` is the function's list as the table has it. It narrows `arguments` in place.
  Narrowing(const char* function, std::string_view parameters, std::span<const Change> changes,
            std::span<std::intptr_t> arguments)
      : function_(function), parameters_(parameters), changes_(changes), arguments_(arguments) {}

  /// Returns an error code, after the error handler, if a number does not fit.
  [[nodiscard]] int apply();
  void deliver_result() const;

 private:
  void narrow(const Process& process, std::size_t place);
  [[nodiscard]] int narrowed(MPI_Count number, std::size_t place) const;
  [[nodiscard]] std::size_t length_of_list(const Process& process, std::size_t place) const;
  [[nodiscard]] std::string_view name_at(std::size_t place) const;
  [[nodiscard]] std::optional<std::intptr_t> argument(std::string_view name) const;

  const char* function_;
  std::string_view parameters_;
  std::span<const Change> changes_;
  std::span<std::intptr_t> arguments_;
  std::vector<std::vector<int>> lists_;
  int result_ = 0;
  MPI_Count* large_result_ = nullptr;
};

template <class Large, class Narrow>
constexpr Narrowing::Change change_between() {
  using enum Narrowing::Change;
  if constexpr (std::is_same_v<Large, Narrow>) return none;
  if constexpr (std::is_same_v<Narrow, int>) return value;
  if constexpr (std::is_same_v<Narrow, const int*>) return list;
  return std::is_same_v<Narrow, int*> ? result : none;
}

template <class To, class From>
To cast_argument(From argument) {
  if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
    return reinterpret_cast<To>(argument);
  } else {
    return static_cast<To>(argument);
  }
}

template <class... Narrow, class... Large>
[[gnu::noinline]] int call_narrowed(int (*function)(Narrow...), const char* name,
                                    const char* parameters, Large... large) {
  static constexpr Narrowing::Change changes[] = {change_between<Large, Narrow>()...};
  std::intptr_t arguments[] = {cast_argument<std::intptr_t>(large)...};
  Narrowing narrowing{name, parameters, changes, arguments};
  if (const int code = narrowing.apply(); code != MPI_SUCCESS) return code;
  const int code = [&]<std::size_t... place>(std::index_sequence<place...>) {
    return function(cast_argument<Narrow>(arguments[place])...);
  }
  (std::index_sequence_for<Narrow...>{});
  if (code == MPI_SUCCESS) narrowing.deliver_result();
  return code;
}

}  // namespace pollab::mpi
