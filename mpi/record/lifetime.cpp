// The start and the end of a recording, and the marks between them.
#include <sys/uio.h>
#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "pollab/mpi/record/intercept.hpp"
#include "pollab/mpi/replay/format/recording.hpp"

namespace pollab::record {
namespace {

int initialize(Call& call) {
  const char* folder = std::getenv(trace::folder_variable);
  const char* run = std::getenv(trace::run_variable);
  // One way of initializing may call the other.
  if (!call.forward() || folder == nullptr || run == nullptr || running_recorder != nullptr)
    return call.result();
  if (const std::optional<SiteMpi> mpi = SiteMpi::identify()) {
    // It is never freed, since a program may finalize in the last of its destructors.
    auto* recorder = new Recorder{*mpi, folder, std::strtoull(run, nullptr, 16)};
    start_gap(*recorder);
    running_recorder = recorder;
  } else {
    std::fputs(
        "pollab record: this MPI library has neither Open MPI's binary interface nor MPICH's, so "
        "nothing is recorded\n",
        stderr);
  }
  return call.result();
}

void on_finalize(Call& call) {
  running_recorder = nullptr;
  call.recorder->finish();
  call.forward();
}

/// The level may mean something else to this program, and then any word may follow it.
std::string text_if_readable(Word address) {
  constexpr std::size_t most_letters = 200;
  std::string text;
  char letter = 0;
  const iovec own{&letter, 1};
  for (; text.size() < most_letters; text += letter) {
    const iovec next{reinterpret_cast<void*>(address + text.size()), 1};
    if (process_vm_readv(getpid(), &own, 1, &next, 1, 0) != 1 ||
        std::iscntrl(static_cast<unsigned char>(letter)) != 0)
      break;
  }
  return text;
}

void on_control(Call& call, int level, Word phase) {
  if (!call.forward()) return;
  trace::Event event{trace::Kind::control};
  event.tag = level;
  if (level == trace::phase_level) event.text = text_if_readable(phase);
  call.recorder->post(event);
}

}  // namespace

POLLAB_DEFINE_MPI(Init, 2, initialize(call));
POLLAB_DEFINE_MPI(Init_thread, 4, initialize(call));
POLLAB_INTERCEPT(Finalize, 0, on_finalize);
POLLAB_INTERCEPT(Pcontrol, 2, on_control);

}  // namespace pollab::record
