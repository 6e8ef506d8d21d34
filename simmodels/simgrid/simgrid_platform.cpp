#include "pollab/simmodels/simgrid/simgrid_platform.hpp"

#include <fmt/format.h>

#include <cmath>
#include <simgrid/kernel/Timer.hpp>
#include <unordered_map>
#include <utility>

#include "pollab/simmodels/simgrid/date.hpp"
#include "pollab/simmodels/simgrid/layout.hpp"

namespace pollab::sim {
namespace {

using simgrid::kernel::timer::Timer;

std::unique_ptr<s4u::Engine> start_simgrid() {
  std::vector<std::string> words{"pollab", "--log=root.thres:error", "--log=no_loc",
                                 "--log=root.fmt:%m%n",
                                 // The defaults model TCP, and round times to a nanosecond.
                                 "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
                                 fmt::format("--cfg={}:1e-13", time_precision_key)};
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  return std::make_unique<s4u::Engine>(&count, arguments.data());
}

}  // namespace

struct SimgridPlatform::State {
  struct Flow {
    s4u::CommPtr transfer;
    std::function<void(Picoseconds)> on_end;
  };

  Timer* timer = nullptr;
  std::function<void(Picoseconds)> on_timer;
  std::unique_ptr<s4u::Engine> engine = start_simgrid();
  Layout layout;
  std::unordered_map<const s4u::Activity*, Flow> flows;
  /// SimGrid still uses a transfer while it reports its end.
  s4u::CommPtr last_ended;
};

SimgridPlatform::SimgridPlatform(const PlatformConfig& config, Node nodes)
    : state_(std::make_unique<State>()) {
  state_->layout = config.topology_is_file() ? lay_out_file(*state_->engine, config, nodes)
                                             : lay_out_builtin(*state_->engine, config, nodes);
  TransferSignals::on_completion_cb([state = state_.get()](const s4u::Activity& activity) {
    const auto flow = state->flows.extract(&activity);
    if (flow.empty()) return;
    state->last_ended = flow.mapped().transfer;
    flow.mapped().on_end(Picoseconds{std::llround(s4u::Engine::get_clock() * 1e12)});
  });
}

SimgridPlatform::~SimgridPlatform() = default;

Topology& SimgridPlatform::topology() const {
  return *state_->layout.topology;
}

void SimgridPlatform::run(std::function<void(Picoseconds)> on_timer) {
  state_->on_timer = std::move(on_timer);
  state_->engine->run();
}

void SimgridPlatform::set_timer(Picoseconds due) {
  state_->timer = Timer::set(date_of(due), [state = state_.get(), due] {
    state->timer = nullptr;
    state->on_timer(due);
  });
}

void SimgridPlatform::cancel_timer() {
  if (state_->timer != nullptr) std::exchange(state_->timer, nullptr)->remove();
}

void SimgridPlatform::start_flow(Node from, Node to, std::uint64_t bytes,
                                 std::function<void(Picoseconds)> on_end) {
  const std::vector<s4u::Host*>& hosts = state_->layout.hosts;
  const s4u::CommPtr transfer = s4u::Comm::sendto_async(hosts[from], hosts[to], bytes);
  state_->flows[transfer.get()] = {transfer, std::move(on_end)};
}

}  // namespace pollab::sim
