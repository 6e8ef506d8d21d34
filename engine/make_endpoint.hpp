// The whole engine, for the one file of each backend that compiles it against its fabric.
#pragma once

#include "pollab/engine/engine.hpp"
#include "pollab/engine/protocol/accessing.hpp"
#include "pollab/engine/protocol/cancelling.hpp"
#include "pollab/engine/protocol/flow_control.hpp"
#include "pollab/engine/protocol/lifetime.hpp"
#include "pollab/engine/protocol/ordering.hpp"
#include "pollab/engine/protocol/probing.hpp"
#include "pollab/engine/protocol/progress.hpp"
#include "pollab/engine/protocol/receiving.hpp"
#include "pollab/engine/protocol/registration.hpp"
#include "pollab/engine/protocol/rendezvous.hpp"
#include "pollab/engine/protocol/requests.hpp"
#include "pollab/engine/protocol/sending.hpp"
#include "pollab/engine/protocol/serving.hpp"
#include "pollab/engine/protocol/strategy_host.hpp"
#include "pollab/engine/protocol/synchronizing.hpp"
#include "pollab/engine/protocol/waiting.hpp"
#include "pollab/engine/protocol/windows.hpp"
#include "pollab/engine/protocol/working_set.hpp"
#include "pollab/engine/threaded_engine.hpp"

namespace pollab {

/// Call it on the rank's own thread. The fabric and the settings must outlive the endpoint.
template <Fabric F>
std::unique_ptr<Endpoint> make_endpoint(F& fabric, const EngineConfig& config) {
  if (config.progress_thread == ProgressThread::off)
    return std::make_unique<Engine<F>>(fabric, config);
  return std::make_unique<ThreadedEngine<F>>(fabric, config);
}

}  // namespace pollab
