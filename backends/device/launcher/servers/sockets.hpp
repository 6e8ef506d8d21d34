// Sockets that never block.
#pragma once

#include <string>
#include <string_view>

#include "pollab/launch/system.hpp"

namespace pollab::device {

using launch::Descriptor;

/// Returns the result of a system call. Throws InputError if that is an error.
int checked(int result, const char* call);

/// Appends all that can be read now. False if the other end has closed.
bool read_available(const Descriptor& socket, std::string& bytes);
/// Returns how many bytes were taken. Those for an end that has closed count as taken.
std::size_t write_available(const Descriptor& socket, std::string_view bytes);

}  // namespace pollab::device
