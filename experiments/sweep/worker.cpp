#include "pollab/experiments/sweep/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/job/run_watch.hpp"

namespace pollab {
namespace {

/// Begins a reply that is the text of an InputError. Any other is an outcome.
constexpr char refusal_mark = '!';

std::string reply_for(const Point& point, Backend backend) {
  try {
    return outcome_to_json(run_point(point, backend));
  } catch (const InputError& error) {
    return refusal_mark + std::string(error.what());
  } catch (const std::exception& error) {
    return outcome_to_json({.status = JobStatus::error, .diagnosis = error.what()});
  }
}

[[noreturn]] void work(const Point& point, Backend backend, pid_t parent, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  run_watch().tick = nullptr;  // The parent shows the progress of all its workers.
  const std::string reply = reply_for(point, backend);
  _exit(write(pipe, reply.data(), reply.size()) == std::ssize(reply) ? 0 : 1);
}

std::string describe_death(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("its process exited with {}", WEXITSTATUS(status));
  return fmt::format("its process was ended by signal {} ({}){}", WTERMSIG(status),
                     strsignal(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? ", probably for being out of memory" : "");
}

}  // namespace

Worker::Worker(const Point& point, Backend backend) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  std::fflush(nullptr);
  const pid_t parent = getpid();
  process_ = fork();
  if (process_ == 0) work(point, backend, parent, ends[1]);
  const int fork_error = errno;
  close(ends[1]);
  pipe_ = ends[0];
  if (process_ > 0) return;
  close(pipe_);
  throw InputError(
      fmt::format("cannot start a process: {}; lower --jobs", std::strerror(fork_error)));
}

Worker::~Worker() {
  close(pipe_);
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

RunOutcome Worker::collect() {
  std::string reply;
  char buffer[4096];
  for (ssize_t length = 0; (length = read(pipe_, buffer, sizeof buffer)) > 0;) {
    reply.append(buffer, static_cast<std::size_t>(length));
  }
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  if (status != 0) return {.status = JobStatus::error, .diagnosis = describe_death(status)};
  if (reply.starts_with(refusal_mark)) throw InputError(reply.substr(1));
  return outcome_from_json(reply);
}

}  // namespace pollab
