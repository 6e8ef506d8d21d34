#include "pollab/backends/device/simulation/rank_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "pollab/engine/errors.hpp"

namespace pollab::device {
namespace {

/// High enough to be out of the way of scripts' redirections.
constexpr int channel_descriptor = 900;

std::vector<std::string> environment_with_device(std::vector<std::string> environment) {
  const auto put_first = [&](const std::string& name, const std::string& value) {
    const auto found = std::ranges::find_if(
        environment, [&](const std::string& entry) { return entry.starts_with(name + '='); });
    if (found == environment.end()) return environment.push_back(name + '=' + value);
    const bool is_empty = found->size() == name.size() + 1;
    found->insert(name.size() + 1, is_empty ? value : value + ':');
  };
  // By its bare name, since the list of preloads cannot hold a path with a space.
  const std::filesystem::path library = device_library_path();
  put_first("LD_LIBRARY_PATH", library.parent_path());
  put_first("LD_PRELOAD", library.filename());
  environment.push_back(fmt::format("{}={}", channel_variable, channel_descriptor));
  return environment;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

RankProcess::RankProcess() : memory_(memfd_create("pollab-device-channel", MFD_CLOEXEC)) {
  void* address = MAP_FAILED;
  if (memory_.is_open() && ftruncate(memory_.number(), sizeof(Channel)) == 0) {
    address = mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                   memory_.number(), 0);
  }
  if (address == MAP_FAILED) {
    throw InputError{
        launch::with_errno("cannot map the memory that a rank shares with its device") +
        "; raise `ulimit -n`, and lift `ulimit -v` and `ulimit -f`"};
  }
  madvise(address, sizeof(Channel), MADV_DONTDUMP);
  // Its pages start as zeros, which is what each member does.
  channel_ = static_cast<Channel*>(address);
}

void RankProcess::start(const RankCommand& command, const Streams& streams) {
  std::vector<RankCommand::Inherited> inherited = command.inherited;
  inherited.push_back({memory_.number(), channel_descriptor});
  inherited.push_back({streams.socket_watch, socket_watch_descriptor});

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // By way of numbers that none is moved to.
  std::vector<launch::Descriptor> copies;
  for (const auto& [descriptor, as] : inherited) {
    copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, socket_watch_descriptor + 1));
    posix_spawn_file_actions_adddup2(&actions, copies.back().number(), as);
  }
  if (!streams.has_input) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  if (streams.output_to_stderr) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }

  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_with_device(command.environment);
  const int error = posix_spawn(&id_, words.at(0).c_str(), &actions, nullptr,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  for (const RankCommand::Inherited& one : command.inherited) close(one.descriptor);
  memory_ = {};
  if (error != 0)
    throw InputError{fmt::format("cannot run {}: {}", words[0], std::strerror(error))};
}

void RankProcess::give_turn(std::uint32_t thread) const {
  std::atomic<std::uint32_t>& turn = channel_->thread_turns.at(thread);
  turn.store(1, std::memory_order_release);
  syscall(SYS_futex, &turn, FUTEX_WAKE, 1);
}

std::vector<std::string> RankProcess::loaded_files() const {
  std::vector<std::string> files;
  std::ifstream mappings{fmt::format("/proc/{}/maps", channel_->process_id)};
  for (std::string line; std::getline(mappings, line);) {
    const std::size_t path = line.find('/');
    if (path != std::string::npos && line.find(".so", line.rfind('/')) != std::string::npos) {
      files.push_back(line.substr(path));
    }
  }
  return files;
}

}  // namespace pollab::device
