#include "pollab/mpi/run/elf_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "pollab/engine/errors.hpp"

namespace pollab::mpi {
namespace {

/// An even entry is an offset. In an odd one, each higher bit stands for one of the next words.
void unpack_relocations(std::span<const std::uint64_t> packed,
                        std::vector<ElfFile::Relocation>& all) {
  std::uint64_t offset = 0;
  for (const std::uint64_t entry : packed) {
    if (entry % 2 == 0) {
      offset = entry;
      all.push_back({offset, "", 0});
      continue;
    }
    for (int bit = 1; bit < 64; ++bit) {
      offset += sizeof entry;
      if ((entry >> bit) % 2 != 0) all.push_back({offset, "", 0});
    }
  }
}

}  // namespace

std::optional<ElfFile> ElfFile::read(const std::string& path) {
  std::ifstream stream{path, std::ios::binary};
  char magic[EI_CLASS + 1] = {};
  stream.read(magic, sizeof magic);
  if (std::string_view{magic, SELFMAG} != ELFMAG || magic[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  ElfFile file;
  file.path_ = path;
  file.bytes_.resize(std::filesystem::file_size(path));
  stream.seekg(0).read(file.bytes_.data(), std::ssize(file.bytes_));
  return file;
}

void ElfFile::check(bool is_sound) const {
  if (!is_sound) throw InputError{path_ + " is damaged or cut short; build it again"};
}

template <class T>
std::span<const T> ElfFile::array(std::uint64_t offset, std::uint64_t bytes) const {
  check(offset <= bytes_.size() && bytes <= bytes_.size() - offset && offset % alignof(T) == 0);
  return {reinterpret_cast<const T*>(bytes_.data() + offset), bytes / sizeof(T)};
}

const Elf64_Ehdr& ElfFile::header() const {
  return array<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front();
}

std::span<const Elf64_Phdr> ElfFile::segments() const {
  return array<Elf64_Phdr>(header().e_phoff, header().e_phnum * sizeof(Elf64_Phdr));
}

std::span<const Elf64_Shdr> ElfFile::sections() const {
  return array<Elf64_Shdr>(header().e_shoff, header().e_shnum * sizeof(Elf64_Shdr));
}

std::string_view ElfFile::text(std::size_t section_index, std::uint64_t offset) const {
  check(section_index < sections().size());
  const std::span<const char> table = contents<char>(sections()[section_index]);
  check(offset < table.size() && table.back() == '\0');
  return &table[offset];
}

const Elf64_Phdr* ElfFile::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments(), type, &Elf64_Phdr::p_type);
  return found != segments().end() ? &*found : nullptr;
}

const Elf64_Shdr* ElfFile::section(std::string_view name) const {
  for (const Elf64_Shdr& one : sections()) {
    if (text(header().e_shstrndx, one.sh_name) == name) return &one;
  }
  return nullptr;
}

std::span<const Elf64_Dyn> ElfFile::dynamic() const {
  const Elf64_Shdr* table = section(".dynamic");
  return table != nullptr ? contents<Elf64_Dyn>(*table) : std::span<const Elf64_Dyn>{};
}

std::vector<std::string> ElfFile::dynamic_strings(std::int64_t tag) const {
  std::vector<std::string> values;
  for (const Elf64_Dyn& entry : dynamic()) {
    if (entry.d_tag == tag)
      values.emplace_back(text(section(".dynamic")->sh_link, entry.d_un.d_val));
  }
  return values;
}

std::optional<std::uint64_t> ElfFile::symbol_in(std::string_view table_name,
                                                std::string_view name) const {
  const Elf64_Shdr* table = section(table_name);
  if (table == nullptr) return std::nullopt;
  for (const Elf64_Sym& entry : contents<Elf64_Sym>(*table)) {
    if (entry.st_shndx != SHN_UNDEF && text(table->sh_link, entry.st_name) == name)
      return entry.st_value;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ElfFile::exported(std::string_view name) const {
  return symbol_in(".dynsym", name);
}

std::optional<std::uint64_t> ElfFile::symbol(std::string_view name) const {
  const std::optional<std::uint64_t> address = exported(name);
  return address ? address : symbol_in(".symtab", name);
}

std::vector<ElfFile::Relocation> ElfFile::relocations() const {
  const Elf64_Shdr* symbol_table = section(".dynsym");
  check(symbol_table != nullptr);
  const std::span<const Elf64_Sym> symbols = contents<Elf64_Sym>(*symbol_table);
  std::vector<Relocation> all;
  if (const Elf64_Shdr* packed = section(".relr.dyn"))
    unpack_relocations(contents<std::uint64_t>(*packed), all);
  for (const Elf64_Shdr& table : sections()) {
    if (table.sh_type != SHT_RELA || (table.sh_flags & SHF_ALLOC) == 0) continue;
    for (const Elf64_Rela& entry : contents<Elf64_Rela>(table)) {
      check(ELF64_R_SYM(entry.r_info) < symbols.size());
      const Elf64_Sym& target = symbols[ELF64_R_SYM(entry.r_info)];
#if defined(__aarch64__)
      const bool copies = ELF64_R_TYPE(entry.r_info) == R_AARCH64_COPY;
#else
      const bool copies = ELF64_R_TYPE(entry.r_info) == R_X86_64_COPY;
#endif
      all.push_back({entry.r_offset, text(symbol_table->sh_link, target.st_name),
                     copies ? target.st_size : 0});
    }
  }
  return all;
}

}  // namespace pollab::mpi
