// MPI_T: starting and ending, categories, and the engine's settings as control variables.
#include <cstring>
#include <numeric>

#include "pollab/mpi/library/tool_call.hpp"

namespace pollab::mpi {
namespace {

/// The one category, which holds every variable.
constexpr struct {
  std::string_view name;
  std::string_view description;
} tool_categories[] = {{"engine", "The settings and counters of pollab's engine."}};

/// An enumeration's handle is one more than the index of its variable.
const ControlVariable& enumerated(const Tools& tools, MPI_T_enum handle) {
  const ControlVariable& variable = listed_at(
      tools.control_variables, number_of_tool_handle(handle) - 1, MPI_T_ERR_INVALID_HANDLE);
  if (variable.choices.empty()) throw Error{MPI_T_ERR_INVALID_HANDLE};
  return variable;
}

const ControlVariable& controlled(const Tools& tools, MPI_T_cvar_handle handle) {
  return listed_at(tools.control_variables,
                   tools.control_handles.at(number_of_tool_handle(handle)));
}

void give_members(int category, std::size_t members, int capacity, int* indices) {
  listed_at(tool_categories, category);
  const std::span<int> room = required(indices, std::min(capacity, static_cast<int>(members)));
  std::iota(room.begin(), room.end(), 0);
}

}  // namespace

extern "C" {

int PMPI_T_init_thread(int wanted, int* provided) {
  return call_without_handler([&](Process& process) {
    const int unlocked = process.host.shares_process ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED;
    const int highest = process.threads != nullptr ? MPI_THREAD_MULTIPLE : unlocked;
    required(provided) = std::clamp(wanted, MPI_THREAD_SINGLE, highest);
    if (!process.tools) process.tools = std::make_shared<Tools>();
    ++process.tools->users;
  });
}

int PMPI_T_finalize() {
  return with_tools([](Tools& tools) {
    if (--tools.users > 0) return;
    tools.control_handles = {};
    tools.sessions = {};
  });
}

int PMPI_T_category_get_num(int* count) {
  return with_tools([&](Tools&) { required(count) = std::size(tool_categories); });
}

int PMPI_T_category_get_index(const char* name, int* index) {
  return with_tools([&](Tools&) { required(index) = index_named(tool_categories, name); });
}

int PMPI_T_category_get_info(int index, char* name, int* name_length, char* description,
                             int* description_length, int* control_variables,
                             int* performance_variables, int* categories) {
  return with_tools([&](Tools& tools) {
    const auto& category = listed_at(tool_categories, index);
    give_text_if_wanted(category.name, name, name_length);
    give_text_if_wanted(category.description, description, description_length);
    give_if_wanted(control_variables, static_cast<int>(tools.control_variables.size()));
    give_if_wanted(performance_variables, static_cast<int>(counter_fields().size()));
    give_if_wanted(categories, 0);
  });
}

int PMPI_T_category_get_cvars(int index, int capacity, int indices[]) {
  return with_tools([&](Tools& tools) {
    give_members(index, tools.control_variables.size(), capacity, indices);
  });
}

int PMPI_T_category_get_pvars(int index, int capacity, int indices[]) {
  return with_tools(
      [&](Tools&) { give_members(index, counter_fields().size(), capacity, indices); });
}

int PMPI_T_category_get_categories(int index, int capacity, int indices[]) {
  return with_tools([&](Tools&) { give_members(index, 0, capacity, indices); });
}

int PMPI_T_category_changed(int* stamp) {
  return with_tools(
      [&](Tools& tools) { required(stamp) = tools.control_variables.empty() ? 0 : 1; });
}

int PMPI_T_enum_get_info(MPI_T_enum handle, int* count, char* name, int* name_length) {
  return with_tools([&](Tools& tools) {
    const ControlVariable& variable = enumerated(tools, handle);
    give_if_wanted(count, static_cast<int>(variable.choices.size()));
    give_text_if_wanted(variable.name, name, name_length);
  });
}

int PMPI_T_enum_get_item(MPI_T_enum handle, int index, int* value, char* name, int* name_length) {
  return with_tools([&](Tools& tools) {
    give_text_if_wanted(listed_at(enumerated(tools, handle).choices, index, MPI_T_ERR_INVALID_ITEM),
                        name, name_length);
    give_if_wanted(value, index);
  });
}

int PMPI_T_cvar_get_num(int* count) {
  return with_tools(
      [&](Tools& tools) { required(count) = static_cast<int>(tools.control_variables.size()); });
}

int PMPI_T_cvar_get_index(const char* name, int* index) {
  return with_tools(
      [&](Tools& tools) { required(index) = index_named(tools.control_variables, name); });
}

int PMPI_T_cvar_get_info(int index, char* name, int* name_length, int* verbosity,
                         MPI_Datatype* type, MPI_T_enum* enumeration, char* description,
                         int* description_length, int* bind, int* scope) {
  return with_tools([&](Tools& tools) {
    const ControlVariable& variable = listed_at(tools.control_variables, index);
    give_text_if_wanted(variable.name, name, name_length);
    give_text_if_wanted(variable.description, description, description_length);
    give_if_wanted(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    give_if_wanted(type, variable.type);
    give_if_wanted(enumeration,
                   as_tool_handle<MPI_T_enum>(variable.choices.empty() ? 0 : index + 1));
    give_if_wanted(bind, MPI_T_BIND_NO_OBJECT);
    give_if_wanted(scope, MPI_T_SCOPE_CONSTANT);
  });
}

int PMPI_T_cvar_handle_alloc(int index, void* /*object*/, MPI_T_cvar_handle* handle, int* count) {
  return with_tools([&](Tools& tools) {
    const ControlVariable& variable = listed_at(tools.control_variables, index);
    required(count) = variable.type == MPI_CHAR ? static_cast<int>(variable.value.size()) : 1;
    required(handle) = as_tool_handle<MPI_T_cvar_handle>(tools.control_handles.add(index));
  });
}

int PMPI_T_cvar_handle_free(MPI_T_cvar_handle* handle) {
  return with_tools([&](Tools& tools) {
    int number = number_of_tool_handle(required(handle));
    tools.control_handles.remove(number);
    *handle = MPI_T_CVAR_HANDLE_NULL;
  });
}

int PMPI_T_cvar_read(MPI_T_cvar_handle handle, void* buffer) {
  return with_tools([&](Tools& tools) {
    const std::vector<std::byte>& value = controlled(tools, handle).value;
    std::memcpy(&required(static_cast<std::byte*>(buffer)), value.data(), value.size());
  });
}

int PMPI_T_cvar_write(MPI_T_cvar_handle handle, const void* /*buffer*/) {
  return with_tools([&](Tools& tools) {
    controlled(tools, handle);
    throw Error{MPI_T_ERR_CVAR_SET_NEVER};
  });
}

}  // extern "C"
}  // namespace pollab::mpi
