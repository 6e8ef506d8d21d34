// Room for the thread-local variables of an ordinary executable.
//
// Its code finds them just below the thread pointer, where the variables of the process's main
// program lie. That program is pollab, which therefore keeps the place free.
#pragma once

#include <elf.h>

#include <cstddef>
#include <span>

namespace pollab::mpi {

/// Where the calling thread has the variables of this PT_TLS segment. Empty if they do not fit.
[[nodiscard]] std::span<std::byte> fixed_thread_locals(const Elf64_Phdr& segment);

}  // namespace pollab::mpi
