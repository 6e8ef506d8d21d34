// What programs attach to communicators, and the key-value lists that they pass as hints.
#include <algorithm>
#include <cstring>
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

const Info& readable_info(const Process& process, MPI_Info handle) {
  static const Info environment;
  return handle == MPI_INFO_ENV ? environment : process.infos.at(handle);
}

template <class Entries>
auto find_entry(Entries& info, const char* key) {
  const std::string_view name = &required(key);
  if (name.empty() || name.size() > MPI_MAX_INFO_KEY)
    fail(MPI_ERR_INFO_KEY, "a key has 1 to {} characters", MPI_MAX_INFO_KEY);
  return std::ranges::find(info, name, &Info::value_type::first);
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

int PMPI_Info_create(MPI_Info* info) {
  return call_any_time([&](Process& process) { required(info) = process.infos.add({}); });
}

int PMPI_Info_dup(MPI_Info info, MPI_Info* made) {
  return call_any_time(
      [&](Process& process) { required(made) = process.infos.add(readable_info(process, info)); });
}

int PMPI_Info_set(MPI_Info info, const char* key, const char* value) {
  return call_any_time([&](Process& process) {
    if (std::strlen(&required(value)) > MPI_MAX_INFO_VAL)
      fail(MPI_ERR_INFO_VALUE, "a value has at most {} characters", MPI_MAX_INFO_VAL);
    Info& entries = process.infos.at(info);
    if (const auto entry = find_entry(entries, key); entry != entries.end()) {
      entry->second = value;
    } else {
      entries.emplace_back(key, value);
    }
  });
}

int PMPI_Info_get(MPI_Info info, const char* key, int capacity, char* value, int* flag) {
  return call_any_time([&](Process& process) {
    const Info& entries = readable_info(process, info);
    const auto entry = find_entry(entries, key);
    required(flag) = entry != entries.end();
    if (*flag != 0) copy_text(entry->second, value, checked_count(capacity) + 1);
  });
}

int PMPI_Info_get_valuelen(MPI_Info info, const char* key, int* length, int* flag) {
  return call_any_time([&](Process& process) {
    const Info& entries = readable_info(process, info);
    const auto entry = find_entry(entries, key);
    required(flag) = entry != entries.end();
    if (*flag != 0) required(length) = static_cast<int>(entry->second.size());
  });
}

int PMPI_Info_get_nkeys(MPI_Info info, int* count) {
  return call_any_time([&](Process& process) {
    required(count) = static_cast<int>(readable_info(process, info).size());
  });
}

int PMPI_Info_get_nthkey(MPI_Info info, int index, char* key) {
  return call_any_time([&](Process& process) {
    const Info& entries = readable_info(process, info);
    if (static_cast<std::size_t>(index) >= entries.size())
      fail(MPI_ERR_ARG, "there is no key {} among {}", index, entries.size());
    copy_text(entries[static_cast<std::size_t>(index)].first, key, MPI_MAX_INFO_KEY + 1);
  });
}

int PMPI_Info_delete(MPI_Info info, const char* key) {
  return call_any_time([&](Process& process) {
    Info& entries = process.infos.at(info);
    const auto entry = find_entry(entries, key);
    if (entry == entries.end()) fail(MPI_ERR_INFO_NOKEY, "the key {} is not set", key);
    entries.erase(entry);
  });
}

int PMPI_Info_free(MPI_Info* info) {
  return call_any_time([&](Process& process) { process.infos.remove(required(info)); });
}

}  // extern "C"
}  // namespace pollab::mpi
