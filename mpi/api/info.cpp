// The key-value lists that programs pass as hints.
#include <algorithm>
#include <cstring>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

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

int PMPI_Info_get_string(MPI_Info info, const char* key, int* capacity, char* value, int* flag) {
  return call_any_time([&](Process& process) {
    const Info& entries = readable_info(process, info);
    const auto entry = find_entry(entries, key);
    required(flag) = entry != entries.end();
    if (*flag == 0) return;
    if (required(capacity) != 0) copy_text(entry->second, value, checked_count(*capacity));
    *capacity = static_cast<int>(entry->second.size()) + 1;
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
