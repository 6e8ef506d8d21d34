// What programs attach to communicators.
#include <algorithm>
#include <limits>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

bool is_predefined_key(int key) {
  return key >= MPI_TAG_UB && key <= MPI_APPNUM;
}

/// Every rank of a process has the same values, so they may share the storage.
const int* predefined_attribute(const Process& process, int key) {
  static const std::pair<int, int> values[] = {
      {MPI_TAG_UB, std::numeric_limits<Tag>::max()},
      {MPI_HOST, MPI_PROC_NULL},
      {MPI_IO, MPI_ANY_SOURCE},
      {MPI_WTIME_IS_GLOBAL, process.host.shares_process ? 1 : 0},
      {MPI_UNIVERSE_SIZE, process.endpoint->size()},
      {MPI_LASTUSEDCODE, MPI_ERR_LASTCODE},
      {MPI_APPNUM, 0}};
  const auto* found = std::ranges::find(values, key, &std::pair<int, int>::first);
  return found != std::end(values) ? &found->second : nullptr;
}

std::optional<void*> find_attribute(Process& process, const Communicator& comm, int key) {
  if (is_predefined_key(key)) {
    const int* value = predefined_attribute(process, key);
    return value != nullptr ? std::optional<void*>{const_cast<int*>(value)} : std::nullopt;
  }
  process.keys.at(key);
  const auto found = std::ranges::find(comm.attributes, key, &Attribute::key);
  return found != comm.attributes.end() ? std::optional{found->value} : std::nullopt;
}

}  // namespace

extern "C" {

int MPIR_Dup_fn(MPI_Comm /*comm*/, int /*key*/, void* /*state*/, void* value, void* copy,
                int* keep) {
  *static_cast<void**>(copy) = value;
  *keep = 1;
  return MPI_SUCCESS;
}

int PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* erase,
                            int* key, void* state) {
  return call([&](Process& process) { required(key) = process.keys.add({copy, erase, state}); });
}

int PMPI_Comm_free_keyval(int* key) {
  return call([&](Process& process) {
    process.keys.at(required(key));
    *key = MPI_KEYVAL_INVALID;
  });
}

int PMPI_Comm_set_attr(MPI_Comm comm, int key, void* value) {
  return call(comm, [&](Process& process) {
    Communicator& holder = process.communicator(comm);
    process.delete_attribute(holder, key);
    holder.attributes.push_back({key, value});
  });
}

int PMPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag) {
  return call(comm, [&](Process& process) {
    const std::optional<void*> found = find_attribute(process, process.communicator(comm), key);
    required(flag) = found.has_value();
    if (found) required(static_cast<void**>(value)) = *found;
  });
}

int PMPI_Attr_get(MPI_Comm comm, int key, void* value, int* flag) {
  return PMPI_Comm_get_attr(comm, key, value, flag);
}

int PMPI_Comm_delete_attr(MPI_Comm comm, int key) {
  return call(comm,
              [&](Process& process) { process.delete_attribute(process.communicator(comm), key); });
}

}  // extern "C"
}  // namespace pollab::mpi
