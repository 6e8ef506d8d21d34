// What a subcommand is. Each lives in NAME_command.cpp and is listed in CMakeLists.txt.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace pollab {

/// The variable that an option fills. A bool is a flag, and a vector takes repeats.
using OptionTarget = std::variant<bool*, std::string*, std::vector<std::string>*, std::int64_t*,
                                  std::optional<std::int64_t>*, double*>;

struct Option {
  /// As in "--out" or "-n,--ranks". A name without dashes is positional; a positional vector takes
  /// the remaining words, and everything after "--".
  std::string name;
  OptionTarget target;
  std::string help;
  /// What the help calls the value, as in "DIR".
  std::string value_name;
  bool required = false;
  /// The accepted words, if only some are.
  std::vector<std::string> choices;
};

using OptionList = std::vector<Option>;

inline constexpr int exit_success = 0;
inline constexpr int exit_run_failed = 1;
inline constexpr int exit_bad_input = 2;

class Command {
 public:
  virtual ~Command() = default;
  /// Binds options to the command's own members.
  virtual void declare(OptionList& options) = 0;
  /// Returns the exit status. An InputError becomes 2 and any other exception 1, with its message.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

/// Every subcommand, in the order of the help.
[[nodiscard]] std::vector<CommandEntry> make_commands();

}  // namespace pollab
