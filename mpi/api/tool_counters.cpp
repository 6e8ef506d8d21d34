// MPI_T: the engine's counters, as performance variables.
#include "pollab/mpi/library/tool_call.hpp"

namespace pollab::mpi {
namespace {

/// What a program's buffer holds.
using TallyValue = unsigned long long;

int class_of_counter(const CounterField& field) {
  if (field.name.ends_with("_ps")) return MPI_T_PVAR_CLASS_TIMER;
  return field.name.ends_with("_bytes") ? MPI_T_PVAR_CLASS_AGGREGATE : MPI_T_PVAR_CLASS_COUNTER;
}

enum class Handles : std::uint8_t { one, one_or_all };

/// Runs `use(Tally&, const Counters& now)`.
template <class Use>
int with_tallies(MPI_T_pvar_session session, MPI_T_pvar_handle handle, Handles allowed,
                 const Use& use, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Tools& tools) {
    std::map<int, Tally>& tallies = tools.sessions.at(number_of_tool_handle(session));
    if (handle == MPI_T_PVAR_ALL_HANDLES) {
      if (allowed == Handles::one) throw Error{MPI_T_ERR_INVALID_HANDLE};
      for (auto& [number, tally] : tallies) use(tally, tools.counters);
      return;
    }
    const auto found = tallies.find(number_of_tool_handle(handle));
    if (found == tallies.end()) throw Error{MPI_T_ERR_INVALID_HANDLE};
    use(found->second, tools.counters);
  };
  return with_tools(body, true, name);
}

}  // namespace

extern "C" {

int PMPI_T_pvar_get_num(int* count) {
  return with_tools([&](Tools&) { required(count) = static_cast<int>(counter_fields().size()); });
}

int PMPI_T_pvar_get_index(const char* name, int variable_class, int* index) {
  return with_tools([&](Tools&) {
    const int found = index_named(counter_fields(), name);
    if (class_of_counter(listed_at(counter_fields(), found)) != variable_class)
      throw Error{MPI_T_ERR_INVALID_NAME};
    required(index) = found;
  });
}

int PMPI_T_pvar_get_info(int index, char* name, int* name_length, int* verbosity,
                         int* variable_class, MPI_Datatype* type, MPI_T_enum* enumeration,
                         char* description, int* description_length, int* bind, int* is_read_only,
                         int* is_continuous, int* is_atomic) {
  return with_tools([&](Tools&) {
    const CounterField field = listed_at(counter_fields(), index);
    const bool is_time = class_of_counter(field) == MPI_T_PVAR_CLASS_TIMER;
    give_text_if_wanted(field.name, name, name_length);
    give_text_if_wanted(std::string{field.help} + (is_time ? " In picoseconds." : ""), description,
                        description_length);
    give_if_wanted(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    give_if_wanted(variable_class, class_of_counter(field));
    give_if_wanted(type, MPI_UNSIGNED_LONG_LONG);
    give_if_wanted(enumeration, MPI_T_ENUM_NULL);
    give_if_wanted(bind, MPI_T_BIND_NO_OBJECT);
    give_if_wanted(is_read_only, 0);
    give_if_wanted(is_continuous, 0);
    give_if_wanted(is_atomic, 1);
  });
}

int PMPI_T_pvar_session_create(MPI_T_pvar_session* session) {
  return with_tools([&](Tools& tools) {
    required(session) = as_tool_handle<MPI_T_pvar_session>(tools.sessions.add({}));
  });
}

int PMPI_T_pvar_session_free(MPI_T_pvar_session* session) {
  return with_tools([&](Tools& tools) {
    int number = number_of_tool_handle(required(session));
    tools.sessions.remove(number);
    *session = MPI_T_PVAR_SESSION_NULL;
  });
}

int PMPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* /*object*/,
                             MPI_T_pvar_handle* handle, int* count) {
  return with_tools([&](Tools& tools) {
    std::map<int, Tally>& tallies = tools.sessions.at(number_of_tool_handle(session));
    const Tally tally{listed_at(counter_fields(), index).member};
    required(count) = 1;
    required(handle) = as_tool_handle<MPI_T_pvar_handle>(++tools.last_tally);
    tallies[tools.last_tally] = tally;
  });
}

int PMPI_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
  return with_tools([&](Tools& tools) {
    std::map<int, Tally>& tallies = tools.sessions.at(number_of_tool_handle(session));
    if (tallies.erase(number_of_tool_handle(required(handle))) == 0)
      throw Error{MPI_T_ERR_INVALID_HANDLE};
    *handle = MPI_T_PVAR_HANDLE_NULL;
  });
}

int PMPI_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return with_tallies(session, handle, Handles::one_or_all,
                      [](Tally& tally, const Counters& now) { tally.set_started(now, true); });
}

int PMPI_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return with_tallies(session, handle, Handles::one_or_all,
                      [](Tally& tally, const Counters& now) { tally.set_started(now, false); });
}

int PMPI_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return with_tallies(session, handle, Handles::one_or_all,
                      [](Tally& tally, const Counters& now) { tally.write(now, 0); });
}

int PMPI_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buffer) {
  return with_tallies(session, handle, Handles::one, [&](Tally& tally, const Counters& now) {
    required(static_cast<TallyValue*>(buffer)) = tally.read(now);
  });
}

int PMPI_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buffer) {
  return with_tallies(session, handle, Handles::one, [&](Tally& tally, const Counters& now) {
    required(static_cast<TallyValue*>(buffer)) = tally.read(now);
    tally.write(now, 0);
  });
}

int PMPI_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* buffer) {
  return with_tallies(session, handle, Handles::one, [&](Tally& tally, const Counters& now) {
    tally.write(now, required(static_cast<const TallyValue*>(buffer)));
  });
}

}  // extern "C"
}  // namespace pollab::mpi
