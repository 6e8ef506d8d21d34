#include "pollab/mpi/record/site_mpi.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <string_view>
#include <vector>

namespace pollab::record {
namespace {

/// An interpreter may load the library without making its symbols global.
void* library_handle() {
  if (dlsym(RTLD_NEXT, "PMPI_Init") != nullptr) return RTLD_NEXT;
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        if (std::string_view{object->dlpi_name}.find("/libmpi") != std::string_view::npos)
          static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && dlsym(library, "PMPI_Init") != nullptr) return library;
  }
  return RTLD_NEXT;
}

/// A program that names the variable has it in its own memory, and the library then uses that.
Handle address_of_variable(const char* symbol) {
  void* address = dlsym(RTLD_DEFAULT, symbol);
  return Handle{reinterpret_cast<Word>(address != nullptr ? address : find_in_library(symbol))};
}

}  // namespace

void* find_in_library(const char* symbol) {
  return dlsym(library_handle(), symbol);
}

std::optional<SiteMpi> SiteMpi::identify() {
  if (const Handle world = address_of_variable("ompi_mpi_comm_world"); world != Handle{}) {
    return SiteMpi{.is_open_mpi = true,
                   .world = world,
                   .self = address_of_variable("ompi_mpi_comm_self"),
                   .no_comm = address_of_variable("ompi_mpi_comm_null"),
                   .any_source = -1,
                   .proc_null = -2,
                   .in_place = 1,
                   .status_ignore = 0,
                   .status_bytes = 4 * sizeof(int) + sizeof(std::size_t),
                   .source_in_status = 0};
  }
  // MPI_COMM_DUP_FN expands to this name, so every library with MPICH's interface has it.
  if (find_in_library("MPIR_Dup_fn") == nullptr) return std::nullopt;
  return SiteMpi{.world = Handle{0x44000000},
                 .self = Handle{0x44000001},
                 .no_comm = Handle{0x04000000},
                 .any_source = -2,
                 .proc_null = -1,
                 .in_place = ~Word{0},
                 .status_ignore = 1,
                 .status_bytes = 5 * sizeof(int),
                 .source_in_status = 2 * sizeof(int)};
}

Items SiteMpi::items(std::int64_t count, Handle type) {
  static const Query size{"PMPI_Type_size_x"};
  static const Query extent{"PMPI_Type_get_extent_x"};
  static const Query true_extent{"PMPI_Type_get_true_extent_x"};
  Items items;
  if (count <= 0) return items;
  std::int64_t span = 0;
  size(type, &items.item_bytes);
  true_extent(type, &items.first_byte, &span);
  if (count > 1 && span == items.item_bytes) {
    std::int64_t lower_bound = 0;
    extent(type, &lower_bound, &span);
  }
  items.bytes = count * items.item_bytes;
  items.has_holes = span != items.item_bytes;
  return items;
}

}  // namespace pollab::record
