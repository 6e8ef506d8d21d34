/* Starting and ending, errors, info objects, names and attributes. */
#include "check.h"

static void the_library_describes_itself(void) {
  int major, minor, length, level;
  static char text[MPI_MAX_LIBRARY_VERSION_STRING];
  MPI_Get_version(&major, &minor);
  CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
  MPI_Get_library_version(text, &length);
  CHECK(length > 0 && length == (int)strlen(text));
  MPI_Query_thread(&level);
  CHECK(level == MPI_THREAD_FUNNELED && MPI_Wtick() > 0 && MPI_Wtick() <= 1e-6);
  MPI_Comm parent = WORLD;
  MPI_Comm_get_parent(&parent);
  CHECK(parent == MPI_COMM_NULL);

  int* memory;
  MPI_Alloc_mem(2 * sizeof(int), MPI_INFO_NULL, &memory);
  memory[0] = rank;
  MPI_Sendrecv(memory, 1, MPI_INT, next, 0, memory + 1, 1, MPI_INT, previous, 0, WORLD,
               MPI_STATUS_IGNORE);
  CHECK(memory[1] == previous && MPI_Free_mem(memory) == MPI_SUCCESS);
}

static int last_code;

static void remember_code(MPI_Comm* comm, int* code, ...) {
  CHECK(*comm == WORLD);
  last_code = *code;
}

static void a_program_adds_its_own_errors(void) {
  int error_class, code, length, found, *last_used;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  MPI_Add_error_string(code, "out of cheese");
  MPI_Error_string(code, text, &length);
  CHECK(class_of(code) == error_class && code != error_class && !strcmp(text, "out of cheese"));
  MPI_Error_string(error_class, text, &length);
  MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last_used, &found);
  CHECK(length == 0 && found && *last_used >= error_class && error_class > MPI_ERR_LASTCODE);

  MPI_Errhandler made, got, got_by_old_name;
  MPI_Errhandler_create(remember_code, &made);
  MPI_Errhandler_set(WORLD, made);
  MPI_Comm_get_errhandler(WORLD, &got);
  MPI_Errhandler_get(WORLD, &got_by_old_name);
  CHECK(got == made && got_by_old_name == made);
  CHECK(MPI_Comm_call_errhandler(WORLD, code) == MPI_SUCCESS && last_code == code);
  CHECK_ERROR(MPI_Add_error_string(MPI_ERR_ARG, "taken"), MPI_ERR_ARG);
}

static int refuse_copy(MPI_Comm comm, int key, void* state, void* value, void* copy, int* keep) {
  (void)comm, (void)key, (void)state, (void)value, (void)copy, (void)keep;
  return 1234;
}

static void the_code_of_a_failed_callback_has_a_text(void) {
  int key, length = 0;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Comm copy;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Keyval_create(refuse_copy, MPI_NULL_DELETE_FN, &key, NULL);
  MPI_Attr_put(WORLD, key, &key);
  const int code = MPI_Comm_dup(WORLD, &copy);
  CHECK(code != MPI_SUCCESS && MPI_Error_string(code, text, &length) == MPI_SUCCESS && length > 0);

  int found, *value;
  MPI_Attr_get(WORLD, key, &value, &found);
  CHECK(found && value == &key);
  MPI_Attr_delete(WORLD, key);
  MPI_Attr_get(WORLD, key, &value, &found);
  MPI_Keyval_free(&key);
  CHECK(!found && key == MPI_KEYVAL_INVALID);
}

static int count_deletion(MPI_Datatype type, int key, void* value, void* state) {
  (void)type, (void)key, (void)value;
  ++*(int*)state;
  return MPI_SUCCESS;
}

static void attributes_follow_a_datatype(void) {
  int key, found, deletions = 0, *value;
  MPI_Datatype copy;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, &deletions);
  MPI_Type_set_attr(MPI_INT, key, &rank);
  MPI_Type_dup(MPI_INT, &copy);
  MPI_Type_get_attr(copy, key, &value, &found);
  CHECK(found && value == &rank);
  MPI_Type_free(&copy);
  MPI_Type_delete_attr(MPI_INT, key);
  MPI_Type_get_attr(MPI_INT, key, &value, &found);
  CHECK(!found && deletions == 2);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Comm_set_attr(WORLD, key, &rank), MPI_ERR_KEYVAL);
  MPI_Type_free_keyval(&key);
  CHECK(key == MPI_KEYVAL_INVALID);
}

static void info_objects_keep_their_entries(void) {
  MPI_Info info, copy, used;
  char text[MPI_MAX_INFO_KEY + 1];
  int length, found;
  MPI_Info_create(&info);
  MPI_Info_set(info, "first", "1");
  MPI_Info_set(info, "second", "twenty");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(copy, "first");
  MPI_Info_get_nthkey(copy, 0, text);
  MPI_Info_get_valuelen(info, "first", &length, &found);
  CHECK(!strcmp(text, "second") && found && length == 1);
  length = 4;
  MPI_Info_get_string(copy, "second", &length, text, &found);
  CHECK(found && !strcmp(text, "twe") && length == 7);

  MPI_Comm comm;
  MPI_Comm_dup_with_info(WORLD, info, &comm);
  CHECK(MPI_Comm_set_info(comm, copy) == MPI_SUCCESS);
  MPI_Comm_get_info(comm, &used);
  MPI_Info_get_valuelen(used, "second", &length, &found);
  MPI_Comm_set_name(comm, "mine");
  MPI_Comm_get_name(comm, text, &length);
  MPI_Comm_disconnect(&comm);
  CHECK(!found && !strcmp(text, "mine") && length == 4 && comm == MPI_COMM_NULL);
}

static void a_guided_split_knows_only_nodes(void) {
  MPI_Info info;
  MPI_Comm shared, guided;
  int relation;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &guided);
  MPI_Comm_compare(shared, guided, &relation);
  CHECK(relation == MPI_CONGRUENT);
  MPI_Info_set(info, "mpi_hw_resource_type", "abacus");
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &guided);
  CHECK(guided == MPI_COMM_NULL);
  MPI_Comm_split_type(shared, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &guided);
  CHECK(guided == MPI_COMM_NULL);
}

static void groups_lose_members(void) {
  MPI_Group all, odd, even;
  int count, place, evens[1][3] = {{0, size - 1, 2}};
  MPI_Comm_group(WORLD, &all);
  MPI_Group_range_excl(all, 1, evens, &odd);
  MPI_Group_difference(all, odd, &even);
  MPI_Group_size(odd, &count);
  MPI_Group_rank(even, &place);
  CHECK(count == size / 2 && place == (rank % 2 == 0 ? rank / 2 : MPI_UNDEFINED));
}

static void a_status_passes_through_every_language(void) {
  MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4}, back;
  MPI_Fint old[MPI_F_STATUS_SIZE], old_again[MPI_F_STATUS_SIZE];
  MPI_F08_status modern, modern_again;
  MPI_Status_set_elements(&status, MPI_INT, 7);
  MPI_Status_c2f(&status, old);
  MPI_Status_f2f08(old, &modern);
  MPI_Status_f082c(&modern, &back);
  MPI_Status_c2f08(&back, &modern_again);
  MPI_Status_f082f(&modern_again, old_again);
  MPI_Status_f2c(old_again, &status);
  CHECK(old[MPI_F_SOURCE] == 3 && modern.MPI_TAG == 4 && old_again[MPI_F_TAG] == 4);
  CHECK(count_of(&back, MPI_INT) == 7 && count_of(&status, MPI_INT) == 7);
}

/* A name in parentheses is the function, and not the macro. */
static void a_handle_passes_through_fortran(void) {
  CHECK(MPI_Comm_f2c((MPI_Comm_c2f)(WORLD)) == WORLD);
  CHECK((MPI_Comm_f2c)(MPI_Comm_c2f(WORLD)) == WORLD);
  CHECK(MPI_Errhandler_f2c((MPI_Errhandler_c2f)(MPI_ERRORS_RETURN)) == MPI_ERRORS_RETURN);
  CHECK((MPI_Errhandler_f2c)(MPI_Errhandler_c2f(MPI_ERRORS_RETURN)) == MPI_ERRORS_RETURN);
  CHECK(MPI_Group_f2c((MPI_Group_c2f)(MPI_GROUP_EMPTY)) == MPI_GROUP_EMPTY);
  CHECK((MPI_Group_f2c)(MPI_Group_c2f(MPI_GROUP_EMPTY)) == MPI_GROUP_EMPTY);
  CHECK(MPI_Info_f2c((MPI_Info_c2f)(MPI_INFO_ENV)) == MPI_INFO_ENV);
  CHECK((MPI_Info_f2c)(MPI_Info_c2f(MPI_INFO_ENV)) == MPI_INFO_ENV);
  CHECK(MPI_Message_f2c((MPI_Message_c2f)(MPI_MESSAGE_NO_PROC)) == MPI_MESSAGE_NO_PROC);
  CHECK((MPI_Message_f2c)(MPI_Message_c2f(MPI_MESSAGE_NO_PROC)) == MPI_MESSAGE_NO_PROC);
  CHECK(MPI_Op_f2c((MPI_Op_c2f)(MPI_SUM)) == MPI_SUM);
  CHECK((MPI_Op_f2c)(MPI_Op_c2f(MPI_SUM)) == MPI_SUM);
  CHECK(MPI_Request_f2c((MPI_Request_c2f)(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
  CHECK((MPI_Request_f2c)(MPI_Request_c2f(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
  CHECK(MPI_Type_f2c((MPI_Type_c2f)(MPI_INT)) == MPI_INT);
  CHECK((MPI_Type_f2c)(MPI_Type_c2f(MPI_INT)) == MPI_INT);
  CHECK(MPI_Win_f2c((MPI_Win_c2f)(MPI_WIN_NULL)) == MPI_WIN_NULL);
  CHECK((MPI_Win_f2c)(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
}

int main(void) {
  void (*const cases[])(void) = {the_library_describes_itself,
                                 a_program_adds_its_own_errors,
                                 the_code_of_a_failed_callback_has_a_text,
                                 attributes_follow_a_datatype,
                                 info_objects_keep_their_entries,
                                 a_guided_split_knows_only_nodes,
                                 groups_lose_members,
                                 a_status_passes_through_every_language,
                                 a_handle_passes_through_fortran,
                                 NULL};
  int before, after, level, ended_early, ended;
  MPI_Initialized(&before);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  MPI_Initialized(&after);
  MPI_Finalized(&ended_early);
  run_cases(cases);
  MPI_Finalized(&ended);
  return !(!before && after && level == MPI_THREAD_FUNNELED && !ended_early && ended);
}
