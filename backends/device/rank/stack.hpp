// The calling thread's stack, for the report of a hang.
#pragma once

#include <string>

namespace pollab::device::rank {

/// A line for each of the program's frames, innermost first: its symbol or "?", a space, and its
/// file and offset.
[[nodiscard]] std::string describe_stack();

}  // namespace pollab::device::rank
