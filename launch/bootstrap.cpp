#include "pollab/launch/bootstrap.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/monitor.hpp"

namespace pollab::launch {

std::unique_ptr<Bootstrap> Bootstrap::join_inherited() {
  const std::string number = environment_value(socket_variable);
  if (number.empty()) return nullptr;
  // Programs that this one starts are not ranks.
  unsetenv(socket_variable);
  const int socket = std::atoi(number.c_str());
  struct stat status {};
  if (fstat(socket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    throw InputError{"descriptor " + number +
                     ", which leads to pollab, was closed before the program started; have any "
                     "wrapper script leave it open"};
  }
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  auto bootstrap = std::make_unique<Bootstrap>(socket);
  const std::vector<int>& share = bootstrap->welcome_.seat.share;
  confine_program(share);
  if (!share.empty() && allowed_cpus().size() > share.size()) {
    bootstrap->note(
        "ranks had more OpenMP threads than CPUs of their own, and so were left unpinned; lower "
        "OMP_NUM_THREADS, or give each rank more CPUs, as with srun --cpus-per-task.");
  }
  return bootstrap;
}

Bootstrap::Bootstrap(int socket) {
  Socket coordinator{Descriptor{socket}};
  coordinator.send(Hello::from_this_process().message());
  welcome_ = Welcome::from(hear_coordinator(coordinator));
  if (welcome_.tariff) meter_.emplace(*welcome_.tariff);
  monitor_ = std::make_unique<Monitor>(std::move(coordinator), welcome_.seat, meter_.has_value());
}

Bootstrap::~Bootstrap() = default;

Rank Bootstrap::rank() const {
  return welcome_.seat.rank;
}

Rank Bootstrap::size() const {
  return static_cast<Rank>(welcome_.placement.node_of.size());
}

const Placement& Bootstrap::placement() const {
  return welcome_.placement;
}

bool Bootstrap::crowded() const {
  return welcome_.seat.crowded;
}

std::chrono::steady_clock::time_point Bootstrap::epoch() const {
  return welcome_.seat.epoch;
}

const std::string& Bootstrap::settings() const {
  return welcome_.settings;
}

Vitals& Bootstrap::vitals() {
  return monitor_->vitals();
}

void Bootstrap::pin_application_thread() const {
  pin_this_thread(welcome_.seat.cpu);
}

void Bootstrap::pin_progress_thread() const {
  pin_this_thread(welcome_.seat.progress_cpu);
}

void Bootstrap::publish(const std::string& name, std::string bytes) {
  monitor_->send({.kind = ControlMessage::Kind::publish, .parts = {name, std::move(bytes)}});
}

std::string Bootstrap::look_up(Rank peer, const std::string& name) {
  return monitor_->look_up(peer, name);
}

void Bootstrap::barrier() {
  monitor_->exchange({ControlMessage::Kind::gather});
}

std::vector<std::string> Bootstrap::allgather(std::string mine) {
  return monitor_->exchange({.kind = ControlMessage::Kind::gather, .parts = {std::move(mine)}});
}

void Bootstrap::note(std::string sentence) {
  monitor_->send({.kind = ControlMessage::Kind::note, .parts = {std::move(sentence)}});
}

void Bootstrap::watch(Endpoint& endpoint) {
  monitor_->watch(&endpoint);
}

void Bootstrap::describe_wait() {
  monitor_->describe_wait();
}

void Bootstrap::finish(std::string report) {
  monitor_->exchange({.kind = ControlMessage::Kind::finished, .parts = {std::move(report)}});
  monitor_->watch(nullptr);
}

void Bootstrap::abort(const std::string& cause, int exit_status) {
  std::fflush(nullptr);
  monitor_->send({ControlMessage::Kind::failed, exit_status, {cause}});
  _exit(exit_status);
}

void Bootstrap::fail(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) == nullptr) abort(error.what());
  monitor_->send({.kind = ControlMessage::Kind::refused, .parts = {error.what()}});
  _exit(2);
}

}  // namespace pollab::launch
