// Reads the parts of a 64-bit ELF file that say how it is linked and loaded.
#pragma once

#include <elf.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pollab::mpi {

/// Its functions throw InputError if the file is damaged.
class ElfFile {
 public:
  struct Relocation {
    std::uint64_t offset = 0;
    std::string_view symbol;  ///< Empty if it has none.
    /// The size of a library's variable that is to be copied here, or zero.
    std::size_t copied_bytes = 0;
  };

  /// Nothing if it is some other kind of file, such as a script.
  [[nodiscard]] static std::optional<ElfFile> read(const std::string& path);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] bool is_position_independent() const { return header().e_type == ET_DYN; }
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const;
  [[nodiscard]] const Elf64_Phdr* segment(std::uint32_t type) const;
  [[nodiscard]] const Elf64_Shdr* section(std::string_view name) const;
  [[nodiscard]] std::span<const Elf64_Dyn> dynamic() const;
  /// The values of DT_NEEDED, DT_RUNPATH or the like.
  [[nodiscard]] std::vector<std::string> dynamic_strings(std::int64_t tag) const;
  /// The address of a symbol that the file defines, from the address that it is loaded at.
  [[nodiscard]] std::optional<std::uint64_t> symbol(std::string_view name) const;
  /// The same for one that other files can link to.
  [[nodiscard]] std::optional<std::uint64_t> exported(std::string_view name) const;
  /// Those that the dynamic loader applies.
  [[nodiscard]] std::vector<Relocation> relocations() const;

 private:
  template <class T>
  [[nodiscard]] std::span<const T> array(std::uint64_t offset, std::uint64_t bytes) const;
  template <class T>
  [[nodiscard]] std::span<const T> contents(const Elf64_Shdr& section) const {
    return array<T>(section.sh_offset, section.sh_size);
  }
  [[nodiscard]] const Elf64_Ehdr& header() const;
  [[nodiscard]] std::span<const Elf64_Shdr> sections() const;
  [[nodiscard]] std::string_view text(std::size_t section_index, std::uint64_t offset) const;
  [[nodiscard]] std::optional<std::uint64_t> symbol_in(std::string_view table_name,
                                                       std::string_view name) const;
  void check(bool is_sound) const;

  std::string path_;
  std::string bytes_;
};

}  // namespace pollab::mpi
