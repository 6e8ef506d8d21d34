// Sets the C library's heap up for a process that simulates. None of it changes a result.
#pragma once

#include <cstddef>

namespace pollab::sim {

/// Keeps freed memory, and asks for huge pages for the next `expected_bytes` that are allocated.
void prepare_host_heap(std::size_t expected_bytes);

}  // namespace pollab::sim
