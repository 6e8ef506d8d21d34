// What this process may use of its machine.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pollab {

[[nodiscard]] std::size_t usable_cores();

/// The available memory, or less if a container or a batch job limits it.
[[nodiscard]] std::uint64_t usable_memory_bytes();

}  // namespace pollab
