#include "pollab/experiments/sweep/command.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/job/command_parts.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

bool is_path(const std::string& word) {
  return word.find('/') != std::string::npos;
}

/// Only a program starts at the scenario's folder. Its arguments are its own business.
std::string placed_word(const std::vector<std::string>& words, std::size_t position,
                        const std::string& folder) {
  const std::string& word = words[position];
  if (!begins_part(words, position) || folder.empty() || !is_path(word)) return word;
  const fs::path placed = (fs::absolute(folder) / word).lexically_normal();
  // On most backends a colon is just another argument.
  return position == 0 || can_run(placed) ? placed.string() : word;
}

/// A tool on the PATH that only starts the program, such as taskset, belongs to the machine.
std::optional<RecordedProgram> find_program(const std::string& word, bool is_first) {
  try {
    const std::string found = find_executable(word);
    if (!mpi::is_mpi_program(found) && (!is_first || !is_path(word))) return std::nullopt;
    const std::string path = fs::absolute(found).lexically_normal();
    return RecordedProgram{.original = path, .copy = path};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void record_command(const std::string& command, const std::string& folder,
                    const RecordedPrograms& earlier, RecordedPrograms& programs) {
  std::vector<std::string> words;
  try {
    words = split_command(command);
  } catch (const InputError&) {
    return;
  }
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (earlier.contains(word)) {
      programs.emplace(word, earlier.at(word));
    } else if (const auto found =
                   find_program(placed_word(words, at, folder), begins_part(words, at))) {
      programs.emplace(word, *found);
    }
  }
}

bool original_is_unchanged(const RecordedProgram& program) {
  return program.original == program.copy || same_content(program.original, program.copy);
}

}  // namespace

void record_programs(Scenario& scenario) {
  RecordedPrograms programs;
  for (const Assignments* list : assignment_lists(scenario)) {
    const Assignment* commands = find_assignment(*list, "workload.command");
    if (commands == nullptr) continue;
    for (const SettingValue& command : commands->values)
      record_command(plain_text(command), commands->folder, scenario.recorded_programs, programs);
  }
  scenario.recorded_programs = std::move(programs);
}

std::vector<std::string> command_words(const ProgramConfig& config) {
  std::vector<std::string> words = split_command(config.command);
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::string& word = words[at];
    const auto recorded = config.recorded.find(word);
    word = placed_word(words, at, config.folder);
    if (recorded == config.recorded.end()) continue;
    const RecordedProgram& program = recorded->second;
    const std::string& path = original_is_unchanged(program) ? program.original : program.copy;
    // A program sees its arguments as they were typed, wherever that still names the right file.
    std::error_code absent;
    if (!is_path(word) || !fs::equivalent(word, path, absent)) word = path;
  }
  return words;
}

std::vector<std::string> notices_of_copies(const RecordedPrograms& programs) {
  std::vector<std::string> notices;
  for (const auto& [word, program] : programs) {
    if (original_is_unchanged(program)) continue;
    notices.push_back(
        fmt::format("{} has changed or gone, so these results are of its copy, {}; "
                    "--set workload.command=... takes a program as it is now.",
                    program.original, program.copy));
  }
  return notices;
}

}  // namespace pollab
