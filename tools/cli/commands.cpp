#include "pollab/tools/cli/command.hpp"

namespace pollab {

// Each is defined in the file of its command.
CommandEntry run_command();
CommandEntry compare_command();
CommandEntry exec_command();
CommandEntry report_command();
CommandEntry submit_command();
CommandEntry check_command();
CommandEntry calibrate_command();
CommandEntry validate_command();
CommandEntry merge_command();
CommandEntry doctor_command();
CommandEntry list_command();

std::vector<CommandEntry> make_commands() {
  std::vector<CommandEntry> commands;
  commands.push_back(run_command());
  commands.push_back(compare_command());
  commands.push_back(exec_command());
  commands.push_back(check_command());
  commands.push_back(report_command());
  commands.push_back(submit_command());
  commands.push_back(calibrate_command());
  commands.push_back(validate_command());
  commands.push_back(merge_command());
  commands.push_back(doctor_command());
  commands.push_back(list_command());
  return commands;
}

}  // namespace pollab
