// What programs attach to communicators, datatypes and windows.
#include <algorithm>
#include <limits>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/window/window.hpp"

namespace pollab::mpi {
namespace {

/// MPICH's Fortran header has each of them one higher.
bool is_predefined_key(int key) {
  return key >= MPI_TAG_UB && key <= MPI_APPNUM + 1;
}

const int& predefined_attribute(const Process& process, int key) {
  // Every rank of a process has the same values, so they may share the storage.
  static const std::pair<int, int> values[] = {
      {MPI_TAG_UB, std::numeric_limits<Tag>::max()},
      {MPI_HOST, MPI_PROC_NULL},
      {MPI_IO, MPI_ANY_SOURCE},
      {MPI_WTIME_IS_GLOBAL, process.host.shares_process ? 1 : 0},
      {MPI_UNIVERSE_SIZE, process.endpoint->size()},
      {MPI_APPNUM, 0}};
  const auto* found = std::ranges::find(values, (key - 1) | 1, &std::pair<int, int>::first);
  return found != std::end(values) ? found->second : process.error_codes.last_class();
}

void get_attribute(Process& process, AttributeHolder holder, int key, void* value, int* flag,
                   int form) {
  void*& result = required(static_cast<void**>(value));
  if (is_predefined_key(key) && holder.kind == HolderKind::communicator) {
    const int& number = predefined_attribute(process, key);
    result = form == POLLAB_AS_POINTER ? const_cast<int*>(&number)
                                       : reinterpret_cast<void*>(std::intptr_t{number});
    required(flag) = 1;
    return;
  }
  Attribute* found = find_attribute(process, holder, key);
  required(flag) = found != nullptr;
  if (found != nullptr) result = found->in_form(form);
}

/// C gets the base itself, and pointers to the others. Fortran gets all as numbers.
void* window_attribute(const WindowOrder& own, int key, int form) {
  static const int model = MPI_WIN_UNIFIED;
  const auto in_form = [form](const auto& number) {
    return form == POLLAB_AS_POINTER ? const_cast<void*>(static_cast<const void*>(&number))
                                     : reinterpret_cast<void*>(std::intptr_t{number});
  };
  // clang-format off
  switch ((key - 1) | 1) {
    case MPI_WIN_BASE: return own.base;
    case MPI_WIN_SIZE: return in_form(own.size);
    case MPI_WIN_DISP_UNIT: return in_form(own.unit);
    case MPI_WIN_CREATE_FLAVOR: return in_form(own.flavor);
    default: return in_form(model);
  }
  // clang-format on
}

void set_attribute(Process& process, AttributeHolder holder, const Attribute& attribute) {
  delete_attribute(process, holder, attribute.key);
  holder.attributes.push_back(attribute);
}

void free_key(const Process& process, int& key) {
  process.keys.at(key);
  key = MPI_KEYVAL_INVALID;
}

}  // namespace

extern "C" {

int MPIR_Dup_fn(MPI_Comm /*comm*/, int /*key*/, void* /*state*/, void* value, void* copy,
                int* keep) {
  *static_cast<void**>(copy) = value;
  *keep = 1;
  return MPI_SUCCESS;
}

void MPII_Keyval_set_proxy(int key, pollab_copy_proxy* copy, pollab_delete_proxy* erase) {
  call([&](Process& process) {
    process.keys.at(key).copy_proxy = copy;
    process.keys.at(key).delete_proxy = erase;
  });
}

int PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* erase,
                            int* key, void* state) {
  return call([&](Process& process) { required(key) = process.keys.add({copy, erase, state}); });
}

int PMPI_Comm_free_keyval(int* key) {
  return call([&](Process& process) { free_key(process, required(key)); });
}

int MPII_Comm_set_attr(MPI_Comm comm, int key, void* value, int form) {
  const auto body = [&](Process& process) {
    set_attribute(process, holder_of(process.communicator(comm)), {key, value, form});
  };
  return call(comm, body, "PMPI_Comm_set_attr");
}

int PMPI_Comm_set_attr(MPI_Comm comm, int key, void* value) {
  return MPII_Comm_set_attr(comm, key, value, POLLAB_AS_POINTER);
}

int MPII_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag, int form) {
  const auto body = [&](Process& process) {
    get_attribute(process, holder_of(process.communicator(comm)), key, value, flag, form);
  };
  return call(comm, body, "PMPI_Comm_get_attr");
}

int PMPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag) {
  return MPII_Comm_get_attr(comm, key, value, flag, POLLAB_AS_POINTER);
}

int PMPI_Comm_delete_attr(MPI_Comm comm, int key) {
  return call(comm, [&](Process& process) {
    delete_attribute(process, holder_of(process.communicator(comm)), key);
  });
}

int PMPI_Type_create_keyval(MPI_Type_copy_attr_function* copy, MPI_Type_delete_attr_function* erase,
                            int* key, void* state) {
  return call([&](Process& process) {
    required(key) = process.keys.add({copy, erase, state, HolderKind::datatype});
  });
}

int PMPI_Type_free_keyval(int* key) {
  return call([&](Process& process) { free_key(process, required(key)); });
}

int MPII_Type_set_attr(MPI_Datatype type, int key, void* value, int form) {
  const auto body = [&](Process& process) {
    set_attribute(process, holder_of(process, type), {key, value, form});
  };
  return call(body, "PMPI_Type_set_attr");
}

int PMPI_Type_set_attr(MPI_Datatype type, int key, void* value) {
  return MPII_Type_set_attr(type, key, value, POLLAB_AS_POINTER);
}

int MPII_Type_get_attr(MPI_Datatype type, int key, void* value, int* flag, int form) {
  const auto body = [&](Process& process) {
    get_attribute(process, holder_of(process, type), key, value, flag, form);
  };
  return call(body, "PMPI_Type_get_attr");
}

int PMPI_Type_get_attr(MPI_Datatype type, int key, void* value, int* flag) {
  return MPII_Type_get_attr(type, key, value, flag, POLLAB_AS_POINTER);
}

int PMPI_Type_delete_attr(MPI_Datatype type, int key) {
  return call([&](Process& process) { delete_attribute(process, holder_of(process, type), key); });
}

int PMPI_Win_create_keyval(MPI_Win_copy_attr_function* copy, MPI_Win_delete_attr_function* erase,
                           int* key, void* state) {
  return call([&](Process& process) {
    required(key) = process.keys.add({copy, erase, state, HolderKind::window});
  });
}

int PMPI_Win_free_keyval(int* key) {
  return call([&](Process& process) { free_key(process, required(key)); });
}

int MPII_Win_set_attr(MPI_Win win, int key, void* value, int form) {
  const auto body = [&](Window& window) {
    set_attribute(window.process, window.holder(), {key, value, form});
  };
  return call_for_window(win, body, "PMPI_Win_set_attr");
}

int PMPI_Win_set_attr(MPI_Win win, int key, void* value) {
  return MPII_Win_set_attr(win, key, value, POLLAB_AS_POINTER);
}

int MPII_Win_get_attr(MPI_Win win, int key, void* value, int* flag, int form) {
  const auto body = [&](Window& window) {
    if (key < MPI_WIN_BASE || key > MPI_WIN_MODEL + 1)
      return get_attribute(window.process, window.holder(), key, value, flag, form);
    required(static_cast<void**>(value)) = window_attribute(window.memory.own(), key, form);
    required(flag) = 1;
  };
  return call_for_window(win, body, "PMPI_Win_get_attr");
}

int PMPI_Win_get_attr(MPI_Win win, int key, void* value, int* flag) {
  return MPII_Win_get_attr(win, key, value, flag, POLLAB_AS_POINTER);
}

int PMPI_Win_delete_attr(MPI_Win win, int key) {
  return call_for_window(
      win, [&](Window& window) { delete_attribute(window.process, window.holder(), key); });
}

}  // extern "C"
}  // namespace pollab::mpi
