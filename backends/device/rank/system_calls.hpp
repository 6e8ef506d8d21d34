// Every system call of a rank comes here. Most go on to the kernel as they are.
#pragma once

namespace pollab::device::rank {

void handle_system_calls();

}  // namespace pollab::device::rank
