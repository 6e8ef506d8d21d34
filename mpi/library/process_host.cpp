#include "pollab/mpi/library/process_host.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "pollab/backends/registry/open_rank.hpp"
#include "pollab/launch/bootstrap.hpp"
#include "pollab/launch/calling_threads.hpp"
#include "pollab/mpi/host/rank_settings.hpp"
#include "pollab/mpi/library/shared_endpoint.hpp"

namespace pollab::mpi {
namespace {

/// Set if this process is a rank that is about to exit with status 0, and has not finalized.
LibraryState* unfinalized = nullptr;

/// After the program's own handlers and destructors, any of which may still finalize.
[[gnu::destructor]] void finalize_forgetful_rank() {
  if (unfinalized == nullptr) return;
  std::fflush(nullptr);
  // Unless the others finalize soon, they wait for this rank, and its exit has to end the job.
  std::thread{[] {
    std::this_thread::sleep_for(std::chrono::seconds{2});
    std::_Exit(0);
  }}.detach();
  unfinalized->finalize_at_exit();
}

class ProcessHost final : public Host {
 public:
  ProcessHost() : Host(false) {}

  Endpoint& join() override {
    open_endpoint();
    bootstrap_->watch(*endpoint_);
    return *endpoint_;
  }

  SharedEndpoint* join_with_threads() override {
    const int threads_before = launch::count_threads();
    open_endpoint();
    const launch::Meter* meter = bootstrap_->meter();
    threads_ = std::make_unique<SharedEndpoint>(*endpoint_, !bootstrap_->crowded(),
                                                meter != nullptr ? &meter->cpu() : nullptr);
    launch::allow_calling_threads(threads_->waiting_threads(),
                                  launch::count_threads() - threads_before);
    bootstrap_->watch(*endpoint_);
    return threads_.get();
  }

  void enter_library(const char* /*function*/) override { threads_->enter(); }
  void leave_library() override { threads_->leave(); }
  // A callback may wait for a lock, such as Python's, whose holder is about to call the library.
  void enter_callback() override {
    if (threads_) threads_->leave();
  }
  void leave_callback() override {
    if (threads_) threads_->enter();
  }

  void finish(std::string report) override {
    unfinalized = nullptr;
    std::fflush(nullptr);
    bootstrap_->finish(std::move(report));
    endpoint_.reset();
    bootstrap_.reset();
  }

  [[noreturn]] void abort(int exit_status, const std::string& why) override {
    std::fflush(nullptr);
    if (bootstrap_) bootstrap_->abort(why, exit_status);
    fmt::print(stderr, "pollab: {}\n", why);
    std::_Exit(exit_status);
  }

  int node() override {
    return bootstrap_->placement().node_of[static_cast<std::size_t>(bootstrap_->rank())];
  }

  std::string node_name() override {
    utsname machine{};
    uname(&machine);
    return machine.nodename;
  }

  double read_clock() override {
    return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}
        .count();
  }

 private:
  void open_endpoint() {
    bootstrap_ = launch::Bootstrap::join_inherited();
    if (!bootstrap_) {
      abort(2, fmt::format("this program runs on pollab's MPI library, so start it with: "
                           "pollab exec -n RANKS -- {}",
                           program_invocation_name));
    }
    try {
      settings_.decode(bootstrap_->settings());
      endpoint_ = open_rank_on(settings_.backend, *bootstrap_, settings_.engine,
                               settings_.backend_settings);
    } catch (const std::exception& error) {
      bootstrap_->fail(error);
    }
    on_exit(note_exit, this);
  }

  static void note_exit(int status, void* argument) {
    const auto& host = *static_cast<ProcessHost*>(argument);
    if (status == 0 && host.endpoint_ && host.process_id_ == getpid())
      unfinalized = host.library.get();
  }

  /// A child that the program forks is no rank.
  pid_t process_id_ = getpid();
  RankSettings settings_;
  std::unique_ptr<launch::Bootstrap> bootstrap_;
  std::shared_ptr<Endpoint> endpoint_;
  /// It outlasts the endpoint, since a few calls are allowed after MPI_Finalize.
  std::unique_ptr<SharedEndpoint> threads_;
};

}  // namespace

Host* make_process_host() {
  return new ProcessHost;
}

}  // namespace pollab::mpi
