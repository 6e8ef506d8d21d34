// Making windows, and asking about them.
#include "pollab/mpi/window/window.hpp"

namespace pollab::mpi {
namespace {

void check_window_size(MPI_Aint size) {
  if (size < 0 || size > largest_window) fail(MPI_ERR_SIZE, "the size {} is out of range", size);
}

/// If the library provides the memory, `base` is where the program wants its address.
int make_window(WindowOrder order, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win,
                const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process& process) {
    required(win) = MPI_WIN_NULL;
    Communicator& parent = process.intracommunicator(comm);
    check_window_size(order.size);
    if (order.unit <= 0) fail(MPI_ERR_DISP, "the displacement unit {} is not positive", order.unit);
    const bool allocates =
        order.flavor == MPI_WIN_FLAVOR_ALLOCATE || order.flavor == MPI_WIN_FLAVOR_SHARED;
    if (!allocates && order.base == nullptr && order.size > 0)
      fail(MPI_ERR_BASE, "the base is a null pointer");
    void** address = allocates ? &required(static_cast<void**>(base)) : nullptr;
    const auto window = std::make_shared<Window>(process, parent, order, info);
    if (allocates) *address = window->memory.own().base;
    *win = window->handle = process.windows.add(window);
  };
  return call(comm, body, name);
}

WindowMemory& dynamic_memory(Window& window) {
  if (!window.memory.is_dynamic())
    fail(MPI_ERR_RMA_FLAVOR, "it needs a window from MPI_Win_create_dynamic");
  return window.memory;
}

}  // namespace

extern "C" {

int PMPI_Win_create(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                    MPI_Win* win) {
  return make_window({MPI_WIN_FLAVOR_CREATE, base, size, unit}, info, comm, nullptr, win);
}

int PMPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base,
                      MPI_Win* win) {
  return make_window({MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, unit}, info, comm, base, win);
}

int PMPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base,
                             MPI_Win* win) {
  return make_window({MPI_WIN_FLAVOR_SHARED, nullptr, size, unit}, info, comm, base, win);
}

int PMPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return make_window({MPI_WIN_FLAVOR_DYNAMIC}, info, comm, nullptr, win);
}

int PMPI_Win_free(MPI_Win* win) {
  return call_for_window(win != nullptr ? *win : MPI_WIN_NULL, [&](Window& window) {
    window.epochs.close();
    delete_attributes(window.process, window.holder());
    window.memory.close();
    window.process.windows.remove(*win);
  });
}

int PMPI_Win_attach(MPI_Win win, void* base, MPI_Aint size) {
  return call_for_window(win, [&](Window& window) {
    check_window_size(size);
    dynamic_memory(window).attach({static_cast<std::byte*>(base), static_cast<std::size_t>(size)});
  });
}

int PMPI_Win_detach(MPI_Win win, const void* base) {
  return call_for_window(win, [&](Window& window) { dynamic_memory(window).detach(base); });
}

int PMPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, int* unit, void* base) {
  return call_for_window(win, [&](Window& window) {
    if (!window.memory.is_shared())
      fail(MPI_ERR_RMA_FLAVOR, "it needs a window from MPI_Win_allocate_shared");
    // MPI_PROC_NULL asks for the first part that has any memory.
    Rank member = rank == MPI_PROC_NULL ? 0 : window.member(rank);
    while (rank == MPI_PROC_NULL && member + 1 < window.comm->members.size() &&
           window.memory.shared_part(member).size == 0)
      ++member;
    const WindowOrder part = window.memory.shared_part(member);
    required(size) = part.size;
    required(unit) = part.unit;
    required(static_cast<void**>(base)) = part.base;
  });
}

int PMPI_Win_get_group(MPI_Win win, MPI_Group* group) {
  return call_for_window(win, [&](Window& window) {
    required(group) = window.process.add_group(window.comm->members);
  });
}

int PMPI_Win_set_info(MPI_Win win, MPI_Info info) {
  return call_for_window(win, [&](Window& window) { window.change_hints(info); });
}

int PMPI_Win_get_info(MPI_Win win, MPI_Info* info) {
  return call_for_window(
      win, [&](Window& window) { required(info) = window.process.infos.add(window.hints); });
}

int PMPI_Win_set_name(MPI_Win win, const char* name) {
  return call_for_window(win, [&](Window& window) { window.name = &required(name); });
}

int PMPI_Win_get_name(MPI_Win win, char* name, int* length) {
  return call_for_window(win, [&](Window& window) {
    required(length) = copy_text(window.name, name, MPI_MAX_OBJECT_NAME);
  });
}

int PMPI_Win_create_errhandler(MPI_Win_errhandler_function* function, MPI_Errhandler* handler) {
  return call([&](Process& process) {
    required(handler) = process.error_handlers.add({.for_window = &required(function)});
  });
}

int PMPI_Win_set_errhandler(MPI_Win win, MPI_Errhandler handler) {
  return call_for_window(win, [&](Window& window) {
    const ErrorHandler functions = window.process.error_handler(handler);
    if (!functions.is_predefined() && functions.for_window == nullptr)
      fail(MPI_ERR_ARG, "the error handler is not one for windows");
    window.error_handler = handler;
  });
}

int PMPI_Win_get_errhandler(MPI_Win win, MPI_Errhandler* handler) {
  return call_for_window(win, [&](Window& window) { required(handler) = window.error_handler; });
}

int PMPI_Win_call_errhandler(MPI_Win win, int code) {
  return call_for_window(win, [&](Window& window) {
    raise_error(window.process,
                {.code = code, .detail = "the program raised an error", .window = win},
                "PMPI_Win_call_errhandler");
  });
}

}  // extern "C"
}  // namespace pollab::mpi
