#include "pollab/backends/device/launcher/job_launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "pollab/engine/errors.hpp"

namespace pollab::device {
namespace {

/// Above those that a script would name, and within reach of `select`.
constexpr int pmi_descriptor = 99;
constexpr int engine_descriptor = 98;

JobShape shape_of(const JobSetup& setup, const std::vector<CommandPart>& parts) {
  JobShape shape{{setup.platform, setup.job.ranks, std::max(setup.job.ranks_per_node, 1)}};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    shape.parts.insert(shape.parts.end(), static_cast<std::size_t>(parts[part].ranks),
                       static_cast<Rank>(part));
  }
  return shape;
}

}  // namespace

std::vector<std::string> debugger_words(const DeviceConfig& config) {
  std::vector<std::string> words;
  try {
    words = split_command(config.gdb_command);
    words.front() = find_executable(words.front());
  } catch (const InputError& error) {
    throw InputError{std::string{"device.gdb_command: "} + error.what()};
  }
  // The rank's clock and system calls are caught by these.
  std::string handling = "handle SIGSYS SIGSEGV";
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal)
    handling += fmt::format(" SIG{}", signal);
  words.insert(words.begin() + 1, {"-q", "-ex", handling + " nostop noprint pass"});
  words.emplace_back("--args");
  return words;
}

JobLauncher::JobLauncher(const JobSetup& setup, const Program& program, Environment environment,
                         const std::filesystem::path& scratch)
    : config_(setup.backend_settings.as<DeviceConfig>()),
      parts_(program.parts),
      environment_(std::move(environment)),
      shape_(shape_of(setup, parts_)),
      pmi_(shape_),
      engine_(setup, program.rank_settings) {
  if (PmixLibrary::absence().empty()) pmix_.emplace(shape_, scratch);
}

RankCommand JobLauncher::command(Rank rank) {
  RankCommand command{.words = parts_.at(static_cast<std::size_t>(shape_.part_of(rank))).words,
                      .environment = environment_of(rank).entries(),
                      .inherited = {{pmi_.connect(rank).release(), pmi_descriptor},
                                    {engine_.connect(rank).release(), engine_descriptor}},
                      .is_debugged = rank == config_.gdb_rank};
  if (command.is_debugged) {
    const std::vector<std::string> debugger = debugger_words(config_);
    command.words.insert(command.words.begin(), debugger.begin(), debugger.end());
  }
  return command;
}

Environment JobLauncher::environment_of(Rank rank) const {
  const sim::NodeLayout& layout = shape_.layout;
  Environment environment = environment_;
  const auto set = [&](std::initializer_list<const char*> names, int number) {
    for (const char* name : names) environment.set(name, std::to_string(number));
  };
  // Scripts look for those of the launcher that they were written for.
  set({"PMI_RANK", "OMPI_COMM_WORLD_RANK"}, rank);
  set({"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}, shape_.ranks());
  set({"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"}, layout.slot_of(rank));
  set({"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"}, layout.ranks_on(layout.node_of(rank)));
  set({"PMI_FD"}, pmi_descriptor);
  set({launch::socket_variable}, engine_descriptor);
  if (!pmix_) return environment;
  for (const std::string& variable : pmix_->variables_for(rank)) environment.set(variable);
  return environment;
}

std::optional<Launcher::Abort> JobLauncher::settle(Rank rank) {
  if (auto abort = pmi_.settle(rank)) return abort;
  if (auto abort = engine_.settle(rank)) return abort;
  return pmix_ ? pmix_->settle(rank) : std::nullopt;
}

}  // namespace pollab::device
