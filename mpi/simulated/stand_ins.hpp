// The C library's functions that would end, stop or time the whole simulator, or mix its ranks.
#pragma once

#include <string_view>

namespace pollab::mpi {

/// What a simulated program calls in place of this function, or null if it keeps the original.
[[nodiscard]] void* find_stand_in(std::string_view symbol);

}  // namespace pollab::mpi
