// Tells the user when a simulated rank does what only a process of its own would get right.
#pragma once

#include <string>
#include <string_view>

namespace pollab::mpi {

inline constexpr const char* real_processes_remedy = "--backend shm gives each rank a process";

/// Keeps hold of standard error, which a rank may redirect. Comes before any rank runs.
void prepare_warnings();

/// Prints the text, unless something has been said on this topic. Any thread may call it.
void warn_once(std::string_view topic, const std::string& text);

}  // namespace pollab::mpi
