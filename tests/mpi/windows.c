/* Making windows, asking about them, and their errors. */
#include "check.h"

static MPI_Win make(void* base, MPI_Aint bytes) {
  MPI_Win win;
  MPI_Win_create(base, bytes, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  return win;
}

static void* attribute(MPI_Win win, int key) {
  void* value;
  int flag;
  MPI_Win_get_attr(win, key, &value, &flag);
  return flag ? value : NULL;
}

static void a_window_describes_itself(void) {
  void* base;
  MPI_Win win;
  MPI_Win_allocate(8 * (rank + 1), 2, MPI_INFO_NULL, WORLD, &base, &win);
  CHECK(attribute(win, MPI_WIN_BASE) == base);
  CHECK(*(MPI_Aint*)attribute(win, MPI_WIN_SIZE) == 8 * (rank + 1));
  CHECK(*(int*)attribute(win, MPI_WIN_DISP_UNIT) == 2);
  CHECK(*(int*)attribute(win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE);
  CHECK(*(int*)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);

  char text[MPI_MAX_OBJECT_NAME];
  int number;
  MPI_Win_set_name(win, "grid");
  MPI_Win_get_name(win, text, &number);
  CHECK(number == 4 && strcmp(text, "grid") == 0);

  MPI_Group group;
  MPI_Win_get_group(win, &group);
  MPI_Group_rank(group, &number);
  CHECK(number == rank);
  MPI_Group_free(&group);

  MPI_Info given, used;
  MPI_Info_create(&given);
  MPI_Info_set(given, "no_locks", "true");
  MPI_Info_set(given, "acc_single_intrinsic", "true");
  MPI_Info_set(given, "colour", "red");
  MPI_Win_set_info(win, given);
  MPI_Win_get_info(win, &used);
  MPI_Info_get(used, "no_locks", 20, text, &number);
  CHECK(number && strcmp(text, "true") == 0);
  MPI_Info_get(used, "acc_single_intrinsic", 20, text, &number);
  CHECK(number && strcmp(text, "false") == 0);
  MPI_Info_get(used, "colour", 20, text, &number);
  CHECK(!number);
  MPI_Win_free(&win);
  CHECK(win == MPI_WIN_NULL);
}

static int count_deletion(MPI_Win win, int key, void* value, void* state) {
  (void)win, (void)key, (void)state;
  ++*(int*)value;
  return MPI_SUCCESS;
}

static void attributes_are_deleted_with_their_window(void) {
  int key, other_key, deletions = 0;
  MPI_Win win = make(NULL, 0);
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, NULL);
  MPI_Win_set_attr(win, key, &deletions);
  CHECK(attribute(win, key) == &deletions);
  MPI_Win_delete_attr(win, key);
  CHECK(deletions == 1 && attribute(win, key) == NULL);
  MPI_Win_set_attr(win, key, &deletions);
  MPI_Win_free_keyval(&key);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &other_key, NULL);
  CHECK_ERROR(MPI_Win_set_attr(win, other_key, NULL), MPI_ERR_KEYVAL);
  MPI_Win_free(&win);
  CHECK(deletions == 2);
}

static MPI_Win blamed;
static int last_code;

static void note_error(MPI_Win* win, int* code, ...) {
  blamed = *win;
  last_code = *code;
}

static void errors_go_to_the_windows_own_handler(void) {
  MPI_Errhandler handler, found;
  MPI_Win win = make(NULL, 0);
  MPI_Win_create_errhandler(note_error, &handler);
  MPI_Win_set_errhandler(win, handler);
  MPI_Win_get_errhandler(win, &found);
  CHECK(found == handler);
  MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
  CHECK(blamed == win && last_code == MPI_ERR_OTHER);
  MPI_Win_complete(win);
  CHECK(last_code == MPI_ERR_RMA_SYNC);
  MPI_Win_free(&win);

  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Comm_set_errhandler(WORLD, handler), MPI_ERR_ARG);
  CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_WIN);
  CHECK_ERROR(MPI_Win_create(&rank, -1, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE);
  CHECK_ERROR(MPI_Win_create(&rank, 4, 0, MPI_INFO_NULL, WORLD, &win), MPI_ERR_DISP);
}

static int put(int count, int target, MPI_Aint displacement, MPI_Win win) {
  static const int values[3];
  return MPI_Put(values, count, MPI_INT, target, displacement, count, MPI_INT, win);
}

static void wrong_epochs_are_refused(void) {
  int* cell = counting_from(0, 1);
  MPI_Win win = make(cell, sizeof *cell);
  CHECK_ERROR(put(1, next, 0, win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_lock(0, next, 0, win), MPI_ERR_LOCKTYPE);
  CHECK_ERROR(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);

  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
  CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
  if (size > 1) CHECK_ERROR(put(1, rank, 0, win), MPI_ERR_RMA_SYNC);
  MPI_Win_unlock(next, win);

  MPI_Win_fence(0, win);
  CHECK(put(1, next, 0, win) == MPI_SUCCESS);
  CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  CHECK_ERROR(put(1, next, 0, win), MPI_ERR_RMA_SYNC);
  MPI_Win_free(&win);
  free(cell);
}

static void wrong_accesses_are_refused(void) {
  int* cells = counting_from(0, 2);
  double real = 0;
  MPI_Win win = make(cells, 2 * sizeof *cells);
  MPI_Win_fence(0, win);
  CHECK_ERROR(put(3, next, 0, win), MPI_ERR_RMA_RANGE);
  CHECK_ERROR(put(1, next, 2, win), MPI_ERR_RMA_RANGE);
  CHECK_ERROR(put(1, next, -1, win), MPI_ERR_DISP);
  CHECK_ERROR(put(1, size, 0, win), MPI_ERR_RANK);
  CHECK(put(3, MPI_PROC_NULL, 0, win) == MPI_SUCCESS);
  CHECK_ERROR(MPI_Get(&real, 1, MPI_INT, next, 0, 2, MPI_INT, win), MPI_ERR_TYPE);
  CHECK_ERROR(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, 0, 2, MPI_INT, MPI_SUM, win),
              MPI_ERR_TYPE);
  CHECK_ERROR(MPI_Accumulate(cells, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP);
  CHECK_ERROR(MPI_Fetch_and_op(&real, &real, MPI_DOUBLE, next, 0, MPI_BOR, win), MPI_ERR_OP);
  CHECK_ERROR(MPI_Compare_and_swap(&real, &real, &real, MPI_DOUBLE, next, 0, win), MPI_ERR_TYPE);
  CHECK_ERROR(MPI_Win_attach(win, &real, sizeof real), MPI_ERR_RMA_FLAVOR);
  MPI_Win_fence(0, win);
  CHECK(counts_from(cells, 0, 2));
  MPI_Win_free(&win);
  free(cells);
}

static void a_dynamic_window_reaches_what_is_attached(void) {
  int* cells = counting_from(rank, LONG_COUNT);
  int* seen = counting_from(0, LONG_COUNT);
  MPI_Aint here, there;
  MPI_Win win;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win_attach(win, cells, LONG_COUNT * sizeof *cells);
  CHECK_ERROR(MPI_Win_attach(win, cells + 1, 4), MPI_ERR_RMA_ATTACH);
  MPI_Get_address(cells, &here);
  MPI_Sendrecv(&here, 1, MPI_AINT, previous, 0, &there, 1, MPI_AINT, next, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Win_fence(0, win);
  MPI_Get(seen, LONG_COUNT, MPI_INT, next, there, LONG_COUNT, MPI_INT, win);
  MPI_Win_fence(0, win);
  CHECK(counts_from(seen, next, LONG_COUNT));
  MPI_Put(&rank, 1, MPI_INT, next, there + 4, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  CHECK(cells[1] == previous);
  MPI_Win_detach(win, cells);
  CHECK_ERROR(put(1, rank, here, win), MPI_ERR_RMA_RANGE);
  CHECK_ERROR(MPI_Win_detach(win, cells), MPI_ERR_ARG);
  MPI_Win_free(&win);
  free(cells);
  free(seen);
}

static void a_nodes_ranks_share_memory(void) {
  MPI_Comm node;
  MPI_Win win;
  MPI_Aint bytes;
  int local, neighbours, unit, *own, *first, before, one = 1;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local);
  MPI_Comm_size(node, &neighbours);
  if (neighbours < size) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, WORLD, &own, &win),
                MPI_ERR_RMA_SHARED);
  }
  MPI_Win_allocate_shared(2 * sizeof *own, sizeof *own, MPI_INFO_NULL, node, &own, &win);
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
  CHECK(bytes == 8 && unit == 4 && own == first + 2 * local);
  own[0] = own[1] = 0;
  MPI_Barrier(node);

  // A token goes from rank to rank by plain stores.
  MPI_Win_lock_all(0, win);
  while (local > 0 && *(volatile int*)own == 0) MPI_Win_sync(win);
  MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 1, MPI_SUM, win);
  MPI_Win_flush(0, win);
  CHECK(before == local);
  if (local + 1 < neighbours) own[2] = 1;
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Comm_free(&node);
}

static void shared_parts_may_lie_apart(void) {
  MPI_Comm node;
  MPI_Info info;
  MPI_Win win;
  MPI_Aint bytes;
  int local, neighbours, unit;
  char* base;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local);
  MPI_Comm_size(node, &neighbours);
  MPI_Info_create(&info);
  MPI_Info_set(info, "alloc_shared_noncontig", "true");
  MPI_Win_allocate_shared(local == 1 ? 0 : 1, 1, info, node, &base, &win);
  for (int member = 0; member < neighbours; member++) {
    MPI_Win_shared_query(win, member, &bytes, &unit, &base);
    CHECK((base == NULL) == (member == 1) && (MPI_Aint)base % 4096 == 0);
  }
  MPI_Win_free(&win);
  MPI_Info_free(&info);
  MPI_Comm_free(&node);
}

int main(void) {
  static void (*const cases[])(void) = {a_window_describes_itself,
                                        attributes_are_deleted_with_their_window,
                                        errors_go_to_the_windows_own_handler,
                                        wrong_epochs_are_refused,
                                        wrong_accesses_are_refused,
                                        a_dynamic_window_reaches_what_is_attached,
                                        a_nodes_ranks_share_memory,
                                        shared_parts_may_lie_apart,
                                        NULL};
  return run_cases(cases);
}
