#include "pollab/backends/device/rank/stack.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <charconv>
#include <span>
#include <string_view>
#include <vector>

namespace pollab::device::rank {
namespace {

/// The loader knows only exported names, which leaves out `main`. The job is about to end, so the
/// file stays mapped.
const char* name_in_symbol_table(const char* path, std::uintptr_t offset) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const auto bytes = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  const auto* image =
      static_cast<const char*>(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0));
  close(file);
  if (image == MAP_FAILED) return "?";

  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const std::span sections{reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff),
                           header.e_shnum};
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const std::span symbols{reinterpret_cast<const Elf64_Sym*>(image + section.sh_offset),
                            section.sh_size / sizeof(Elf64_Sym)};
    for (const Elf64_Sym& symbol : symbols) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size) {
        return image + sections[section.sh_link].sh_offset + symbol.st_name;
      }
    }
  }
  return "?";
}

std::string describe_frame(std::uintptr_t address, const Dl_info& place, const link_map& object) {
  const std::uintptr_t offset = address - object.l_addr;
  const char* path = object.l_name[0] == '\0' ? "/proc/self/exe" : object.l_name;
  const char* name =
      place.dli_sname != nullptr ? place.dli_sname : name_in_symbol_table(path, offset);
  const std::string_view file = place.dli_fname;
  std::array<char, 16> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), offset, 16).ptr;
  return std::string{name} + ' ' + std::string{file.substr(file.rfind('/') + 1)} + "+0x" +
         std::string{digits.data(), end} + '\n';
}

}  // namespace

std::string describe_stack() {
  std::vector<std::uintptr_t> addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* list) {
        constexpr std::size_t most_frames = 48;
        auto& found = *static_cast<std::vector<std::uintptr_t>*>(list);
        // A return address is just past its call.
        found.push_back(_Unwind_GetIP(frame) - 1);
        return found.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &addresses);

  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&describe_stack), &own);
  std::string text;
  for (const std::uintptr_t address : addresses) {
    Dl_info place{};
    void* object = nullptr;
    if (dladdr1(reinterpret_cast<void*>(address), &place, &object, RTLD_DL_LINKMAP) == 0) continue;
    // A thread that is stopped on its way into or out of an MPI call has only the stand-in to show.
    const bool names_call = text.empty() && place.dli_sname != nullptr &&
                            std::string_view{place.dli_sname}.find("MPI_") <= 1;
    if (place.dli_fbase == own.dli_fbase && !names_call) continue;
    const std::string line = describe_frame(address, place, *static_cast<link_map*>(object));
    text += line;
    if (line.starts_with("main ")) break;
  }
  return text;
}

}  // namespace pollab::device::rank
