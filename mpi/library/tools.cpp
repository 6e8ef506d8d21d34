#include "pollab/mpi/library/tools.hpp"

#include <algorithm>

namespace pollab::mpi {
namespace {

template <class T>
void set_value(ControlVariable& variable, MPI_Datatype type, const T* values,
               std::size_t count = 1) {
  const ConstBytes bytes = std::as_bytes(std::span{values, count});
  variable.type = type;
  variable.value.assign(bytes.begin(), bytes.end());
}

ControlVariable control_variable(const Setting& setting) {
  ControlVariable variable{setting.key, setting.help};
  if (setting.kind == SettingKind::bytes) variable.description += " In bytes.";
  if (setting.kind == SettingKind::duration) variable.description += " In picoseconds.";
  for (const Choice& choice : setting.choices) variable.choices.push_back(choice.name);

  const SettingValue value = setting.get();
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    set_value(variable, MPI_COUNT, integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    set_value(variable, MPI_DOUBLE, real);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    const int truth = *flag ? 1 : 0;
    set_value(variable, MPI_INT, &truth);
  } else if (const auto& text = std::get<std::string>(value); variable.choices.empty()) {
    set_value(variable, MPI_CHAR, text.c_str(), text.size() + 1);
  } else {
    const auto chosen =
        static_cast<int>(std::ranges::find(variable.choices, text) - variable.choices.begin());
    set_value(variable, MPI_INT, &chosen);
  }
  return variable;
}

}  // namespace

void Tools::learn_settings(const EngineConfig& config) {
  if (!control_variables.empty()) return;
  EngineConfig copy = config;
  SettingList list;
  declare_settings(list, copy);
  for (const Setting& setting : list.all()) control_variables.push_back(control_variable(setting));
}

}  // namespace pollab::mpi
