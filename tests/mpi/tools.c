/* MPI_T. It expects engine.ring_slots = 48 and engine.polling = targeted. */
#include "check.h"

static MPI_T_pvar_session session;

static MPI_T_pvar_handle counter(const char* name, int variable_class) {
  MPI_T_pvar_handle handle;
  int index, count;
  CHECK(MPI_T_pvar_get_index(name, variable_class, &index) == MPI_SUCCESS);
  CHECK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count) == MPI_SUCCESS &&
        count == 1);
  return handle;
}

static unsigned long long value_of(MPI_T_pvar_handle handle) {
  unsigned long long value = 99;
  CHECK(MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS);
  return value;
}

static void pass_round(int times) {
  for (int value = 0; times > 0; times--)
    MPI_Sendrecv_replace(&value, 1, MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void a_counter_counts_only_while_it_is_started(void) {
  MPI_T_pvar_handle messages = counter("messages", MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_handle bytes = counter("message_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
  unsigned long long value = 100;
  pass_round(1);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  pass_round(3);
  MPI_T_pvar_stop(session, bytes);
  pass_round(2);
  CHECK(value_of(messages) == 5 && value_of(bytes) == 3 * sizeof(int));
  MPI_T_pvar_write(session, messages, &value);
  pass_round(1);
  MPI_T_pvar_readreset(session, messages, &value);
  pass_round(2);
  MPI_T_pvar_reset(session, bytes);
  CHECK(value == 101 && value_of(messages) == 2 && value_of(bytes) == 0);

  MPI_T_pvar_handle freed = messages;
  MPI_T_pvar_handle_free(session, &messages);
  CHECK(messages == MPI_T_PVAR_HANDLE_NULL);
  CHECK(MPI_T_pvar_read(session, freed, &value) == MPI_T_ERR_INVALID_HANDLE);
  CHECK(MPI_T_pvar_read(session, MPI_T_PVAR_ALL_HANDLES, &value) == MPI_T_ERR_INVALID_HANDLE);
  CHECK(MPI_T_pvar_read(MPI_T_PVAR_SESSION_NULL, bytes, &value) == MPI_T_ERR_INVALID_SESSION);
  CHECK(MPI_T_pvar_read(session, bytes, NULL) == MPI_T_ERR_INVALID);
}

static MPI_T_enum read_setting(const char* key, MPI_Datatype expected, void* value) {
  MPI_T_cvar_handle handle;
  MPI_T_enum enumeration;
  MPI_Datatype type;
  int index, count;
  CHECK(MPI_T_cvar_get_index(key, &index) == MPI_SUCCESS);
  MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, &enumeration, NULL, NULL, NULL, NULL);
  MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
  CHECK(type == expected && count == 1 && MPI_T_cvar_read(handle, value) == MPI_SUCCESS);
  CHECK(MPI_T_cvar_write(handle, value) == MPI_T_ERR_CVAR_SET_NEVER);
  MPI_T_cvar_handle_free(&handle);
  CHECK(MPI_T_cvar_read(handle, value) == MPI_T_ERR_INVALID_HANDLE);
  return enumeration;
}

static void settings_have_the_values_of_this_run(void) {
  MPI_Count slots;
  char name[40];
  int chosen, items, value, length = sizeof name;
  CHECK(read_setting("engine.ring_slots", MPI_COUNT, &slots) == MPI_T_ENUM_NULL && slots == 48);
  MPI_T_enum strategies = read_setting("engine.polling", MPI_INT, &chosen);
  MPI_T_enum_get_item(strategies, chosen, &value, name, &length);
  CHECK(strcmp(name, "targeted") == 0 && length == 9 && value == chosen);
  length = 7;
  MPI_T_enum_get_info(strategies, &items, name, &length);
  CHECK(strcmp(name, "engine") == 0 && length == sizeof "engine.polling");
  CHECK(MPI_T_enum_get_item(strategies, items, &value, NULL, NULL) == MPI_T_ERR_INVALID_ITEM);
  CHECK(MPI_T_cvar_get_index("engine.magic", &value) == MPI_T_ERR_INVALID_NAME);
}

static void the_category_lists_every_variable(void) {
  int categories, category, settings, counters, listed[3], members[3] = {-1, -1, -1};
  MPI_T_category_get_num(&categories);
  MPI_T_category_get_index("engine", &category);
  MPI_T_cvar_get_num(&settings);
  MPI_T_pvar_get_num(&counters);
  MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &listed[0], &listed[1], &listed[2]);
  CHECK(categories == 1 && listed[0] == settings && listed[1] == counters && listed[2] == 0);
  MPI_T_category_get_categories(category, 3, members);
  CHECK(members[0] == -1);
  MPI_T_category_get_cvars(category, 2, members);
  CHECK(members[1] == 1 && members[2] == -1);
  MPI_T_category_get_pvars(category, 3, members);
  CHECK(members[2] == 2);
  for (int index = 0; index <= counters; index++) {
    char name[64];
    int length = sizeof name, variable_class, found;
    const int code = MPI_T_pvar_get_info(index, name, &length, NULL, &variable_class, NULL, NULL,
                                         NULL, NULL, NULL, NULL, NULL, NULL);
    CHECK(code == (index < counters ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX));
    CHECK(index == counters ||
          (MPI_T_pvar_get_index(name, variable_class, &found) == MPI_SUCCESS && found == index));
  }
}

int main(void) {
  void (*const cases[])(void) = {a_counter_counts_only_while_it_is_started,
                                 settings_have_the_values_of_this_run,
                                 the_category_lists_every_variable, NULL};
  int level, before, after;
  CHECK(MPI_T_pvar_session_create(&session) == MPI_T_ERR_NOT_INITIALIZED);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  MPI_T_category_changed(&before);
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_handle whole_run = counter("messages", MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_start(session, whole_run);
  run_cases(cases);
  MPI_T_category_changed(&after);
  CHECK(before != after && value_of(whole_run) >= 9);
  MPI_T_pvar_session_free(&session);
  CHECK(MPI_T_finalize() == MPI_SUCCESS && MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
  return 0;
}
