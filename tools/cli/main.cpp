// The only file that knows the option parser, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <iostream>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"
#include "pollab/experiments/sweep/device_workload.hpp"
#include "pollab/files/size_limit.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {
namespace {

template <class Value>
CLI::Option* bind_target(CLI::App& parser, const Option& option, Value& target) {
  return parser.add_option(option.name, target, option.help)->type_name(option.value_name);
}

CLI::Option* bind_target(CLI::App& parser, const Option& option, bool& target) {
  return parser.add_flag(option.name, target, option.help);
}

void add_to_parser(CLI::App& parser, const Option& option) {
  CLI::Option* added =
      std::visit([&](auto* target) { return bind_target(parser, option, *target); }, option.target);
  added->required(option.required);
  if (!option.choices.empty()) added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  // A repeatable option takes one word each time, or it would swallow the scenario after it.
  if (option.name.starts_with('-')) added->allow_extra_args(false);
}

/// Returns an exit status if the command line was wrong, or only asked for help.
std::optional<int> parse_arguments(CLI::App& parser, int argc, char** argv) {
  try {
    parser.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? exit_success : exit_bad_input;
  }
}

/// CLI11 would read "[1,2]" as two words, even after "--".
void keep_words_whole(const OptionList& options, const std::vector<std::string>& words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes == words.end() || dashes + 1 == words.end()) return;
  for (const Option& option : options) {
    auto* const* list = std::get_if<std::vector<std::string>*>(&option.target);
    if (list == nullptr || option.name.starts_with('-')) continue;
    (*list)->erase(std::find((*list)->begin(), (*list)->end(), dashes[1]), (*list)->end());
    (*list)->insert((*list)->end(), dashes + 1, words.end());
  }
}

// Each command has a parser of its own: as a CLI11 subcommand it would lose the words after "--".
int run_subcommand(const CommandEntry& entry, int argc, char** argv) {
  CLI::App parser{entry.summary, "pollab " + entry.name};
  OptionList options;
  entry.command->declare(options);
  for (const Option& option : options) add_to_parser(parser, option);
  if (const std::optional<int> status = parse_arguments(parser, argc, argv)) return *status;
  keep_words_whole(options, {argv, argv + argc});
  return entry.command->run();
}

int run_command_line(int argc, char** argv) {
  const std::string word = argc > 1 ? argv[1] : "";
  if (word == workload_rank_option && argc == 3) be_workload_rank(argv[2]);
  CLI::App parser{"Compare MPI polling strategies on a simulated or real RDMA fabric.", "pollab"};
  parser.set_version_flag("--version", "pollab " POLLAB_VERSION);
  std::vector<std::string> names;
  for (const CommandEntry& entry : make_commands()) {
    if (entry.name == word) return run_subcommand(entry, argc - 1, argv + 1);
    parser.add_subcommand(entry.name, entry.summary);
    names.push_back(entry.name);
  }
  if (!word.empty() && !word.starts_with('-')) {
    throw InputError("there is no command \"" + word + "\"; did you mean \"" +
                     nearest_name(word, names) + "\"?");
  }
  if (const std::optional<int> status = parse_arguments(parser, argc, argv)) return *status;
  std::cerr << parser.help();
  return exit_bad_input;
}

std::string output_failure() {
  return "cannot write to standard output; is the disk full?" + mention_file_size_limit();
}

/// Returns the exit status.
int report_unexpected(const std::exception& error) {
  if (std::ferror(stdout) != 0) {
    std::cerr << "pollab: " << output_failure() << '\n';
    return exit_bad_input;
  }
  std::cerr << "pollab: " << error.what()
            << (oversized_writes() > 0 ? mention_file_size_limit() : "") << '\n';
  return exit_run_failed;
}

void flush_output() {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw InputError(output_failure());
}

}  // namespace
}  // namespace pollab

int main(int argc, char** argv) {
  pollab::survive_file_size_limit();
  try {
    const int status = pollab::run_command_line(argc, argv);
    pollab::flush_output();
    return status;
  } catch (const pollab::InputError& error) {
    std::cerr << "pollab: " << error.what() << '\n';
    return pollab::exit_bad_input;
  } catch (const std::exception& error) {
    return pollab::report_unexpected(error);
  }
}
