// A fabric in memory. It also holds the engine to its side of engine/fabric.hpp, and throws
// RunError when a rule is broken.
#pragma once

#include "pollab/backends/composed_fabric.hpp"
#include "pollab/backends/scripted/poller.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab::scripted {

using ScriptedFabric = ComposedFabric<Host, Poller, Transport>;
static_assert(Fabric<ScriptedFabric> && FabricWithNodes<ScriptedFabric>);

}  // namespace pollab::scripted

/// Nothing is timed here, so even an optimised engine checks itself.
template <>
inline constexpr bool pollab::checks_invariants<pollab::scripted::ScriptedFabric> = true;
