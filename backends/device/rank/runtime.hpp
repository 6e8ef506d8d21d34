// What the parts of the library that is preloaded into a rank ask of simulated time.
//
// One thread of the whole job runs at a time, and another takes over only inside the functions
// that are marked "may switch". A parked thread may hold the C library's locks, so code inside a
// Call never uses malloc or stdio. `new` and the standard containers are safe: they have a heap of
// their own.
#pragma once

#include <cstdint>
#include <string>

#include "pollab/backends/device/channel/channel.hpp"

namespace pollab::device::rank {

/// Makes this process the rank, if it is not yet. False if it cannot be: no job started it, or
/// another process is the rank. Nothing else here may then be used.
bool join();

[[nodiscard]] Channel& channel();
/// Whether the program has an MPI library, and does not use verbs by itself.
[[nodiscard]] bool runs_mpi();

/// Brackets every entry from the program. Inside, system calls go straight to the kernel. The
/// constructor may switch, and returns once all that is due by the thread's time has landed.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() noexcept(false);

 private:
  bool is_outermost_;
};

// The rest is for use inside a Call.

/// The running thread's clock.
[[nodiscard]] Picoseconds now();
void spend(sim::Activity activity, Picoseconds cpu_time);
/// Lets all that is due by the thread's time land. May switch.
void catch_up();

/// There are new records in `Channel::requests`, whose effects take at least the lookahead.
void note_posted();

/// The thread has found or done something, so it is not in an idle loop.
void note_progress();
/// The thread has looked at `source`, and found nothing. If its loop is known to repeat, whole
/// rounds of it are skipped here. May switch.
void note_empty_poll(std::uintptr_t source);

/// The library has written to a descriptor that a blocked thread may be waiting for.
void note_descriptor_ready();
/// Blocks the thread until it can read from the descriptor. False if a signal came first. Switches.
bool wait_readable(int descriptor);

/// Ends the job as an error: "rank N " and then `cause`.
[[noreturn]] void fail(const std::string& cause);

/// The adapter's writes to this process's memory and queues. libibverbs/ defines these.
namespace landings {

/// Empties `Channel::landings`, at the start of each turn.
void take();
/// The earliest time of any that has been taken and not applied, or `never`.
[[nodiscard]] Picoseconds next_due();
/// Applies all up to that time, on whichever thread runs. It never switches, but may call
/// `note_posted`, for a reply that is dated as its landing, and `note_descriptor_ready`.
void apply_until(Picoseconds time);
/// For the report of a hang: a line for each packet that has landed, and that nobody has read.
[[nodiscard]] std::string describe_unread();

}  // namespace landings

}  // namespace pollab::device::rank
