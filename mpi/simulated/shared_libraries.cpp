#include "pollab/mpi/simulated/shared_libraries.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/container_hash/hash.hpp>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "pollab/mpi/run/elf_file.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

extern "C" void* __tls_get_addr(void* index);

namespace pollab::mpi {
namespace {

int list_library(dl_phdr_info* loaded, std::size_t /*bytes*/, void* list) {
  SharedLibrary library{.path = *loaded->dlpi_name != '\0' ? loaded->dlpi_name : "/proc/self/exe",
                        .base = loaded->dlpi_addr,
                        .thread_local_module = loaded->dlpi_tls_modid};
  for (const Elf64_Phdr& segment : std::span{loaded->dlpi_phdr, loaded->dlpi_phnum}) {
    if (segment.p_type == PT_TLS) library.thread_local_bytes = segment.p_memsz;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    library.writable_segments.emplace_back(
        reinterpret_cast<const std::byte*>(library.base + segment.p_vaddr), segment.p_memsz);
  }
  static_cast<std::vector<SharedLibrary>*>(list)->push_back(std::move(library));
  return 0;
}

std::size_t hash_of_globals(const SharedLibrary& library) {
  std::size_t hash = 0;
  for (const std::span<const std::byte> segment : library.writable_segments) {
    const std::string_view bytes{reinterpret_cast<const char*>(segment.data()), segment.size()};
    boost::hash_combine(hash, std::hash<std::string_view>{}(bytes));
  }
  return hash;
}

}  // namespace

std::vector<SharedLibrary> SharedLibrary::loaded() {
  std::vector<SharedLibrary> libraries;
  dl_iterate_phdr(list_library, &libraries);
  return libraries;
}

bool SharedLibrary::is_named(std::string_view start) const {
  return std::filesystem::path{path}.filename().string().starts_with(start);
}

std::span<std::byte> SharedLibrary::thread_locals() const {
  if (thread_local_bytes == 0) return {};
  std::size_t module_and_offset[] = {thread_local_module, 0};
  return {static_cast<std::byte*>(__tls_get_addr(module_and_offset)), thread_local_bytes};
}

void SharedLibrary::redirect(const Redirect& replacement) const {
  const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
  const std::optional<ElfFile> file = ElfFile::read(path);
  if (!file) return;  // The kernel's own library has none.
  for (const ElfFile::Relocation& relocation : file->relocations()) {
    const void* function = relocation.symbol.empty() ? nullptr : replacement(relocation.symbol);
    if (function == nullptr) continue;
    const std::uintptr_t slot = base + relocation.offset;
    if (mprotect(reinterpret_cast<void*>(slot - slot % page_bytes), page_bytes,
                 PROT_READ | PROT_WRITE) != 0)
      throw std::system_error{errno, std::generic_category(), "mprotect"};
    std::memcpy(reinterpret_cast<void*>(slot), &function, sizeof function);
  }
}

void LibraryGlobals::add(const SharedLibrary& library) {
  // These keep only locks, caches and settings in their globals.
  for (const char* runtime : {"libgomp.", "libomp.", "libiomp5.", "libatomic.", "libpthread."}) {
    if (library.is_named(runtime)) return;
  }
  unchanged_.push_back({library, hash_of_globals(library)});
}

void LibraryGlobals::check() {
  std::erase_if(unchanged_, [](const Unchanged& one) {
    if (hash_of_globals(one.library) == one.hash) return false;
    warn_once(one.library.path,
              "the program writes to global variables of " + one.library.path +
                  ", and all simulated ranks share those. If they hold a rank's state, the results "
                  "are wrong: link that library statically; " +
                  real_processes_remedy + ".");
    return true;
  });
}

}  // namespace pollab::mpi
