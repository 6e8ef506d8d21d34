// Goes through all ranks of a trace side by side, without time and without an engine, to see that
// they fit together and to settle the wildcards. It holds only what is in flight.
#pragma once

#include "pollab/mpi/replay/prepare/source.hpp"
#include "pollab/mpi/replay/prepare/trace_file.hpp"

namespace pollab::trace {

/// Throws InputError, with the rank and the event. It may add to the source's notes.
void rehearse(TraceFile& file, Source& source);

}  // namespace pollab::trace
