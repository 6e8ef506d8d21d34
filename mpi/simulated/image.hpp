// A program that is loaded once and then copied, so that each simulated rank has its own globals.
//
// The dynamic loader resolves one original, whose code never runs. A copy is a private mapping of
// that, with its pointers to itself moved. So a rank costs one mapping and the pages that it
// writes, where dlopen would take a file, five mappings and a search of all earlier copies.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pollab/mpi/run/program.hpp"

namespace pollab::mpi {

/// The C library's variables for getopt, as one copy of the program sees them.
struct OptionVariables {
  int* index;
  char** argument;
  int* reports_errors;
  int* unknown;
};

class Image {
 public:
  /// The function that stands in for one that the program imports, or null to leave it.
  using Redirect = void* (*)(std::string_view symbol);
  using Main = int(int, char**, char**);

  class Copy {
   public:
    Copy(const Image& image, std::byte* base) : image_(&image), base_(base) {}

    void construct(int argc, char** argv) const;
    [[nodiscard]] Main* main() const { return reinterpret_cast<Main*>(base_ + image_->main_); }
    /// Runs the functions marked as destructors. Those of C++ objects are exit handlers instead.
    void destruct() const;
    [[nodiscard]] OptionVariables option_variables() const;
    /// The loader's number for the program's thread-local variables.
    [[nodiscard]] std::size_t thread_local_module() const { return image_->thread_local_module_; }
    /// A fresh set of the program's thread-local variables.
    [[nodiscard]] std::byte* make_thread_locals() const;

   private:
    const Image* image_;
    std::byte* base_;
  };

  /// Throws InputError, with the remedy, unless the simulator can load the program.
  static void check(const Executable& executable);

  /// Nothing is ever unloaded, so do this in a process that ends with the job. Throws InputError.
  Image(const Executable& executable, Redirect redirect);

  /// Nothing if the process is out of mappings.
  [[nodiscard]] std::optional<Copy> copy() const;

 private:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] void* replacement(std::string_view symbol) const;
  void take_snapshot(const ElfFile& file, const std::byte* original);
  void relocate(const ElfFile::Relocation& relocation, std::byte* snapshot);
  void redirect_library(const std::string& path, std::uintptr_t base) const;

  std::string path_;
  Redirect redirect_;
  void* handle_ = nullptr;
  std::uintptr_t original_ = 0;
  int snapshot_ = -1;
  std::size_t bytes_ = 0;
  /// Where the image points into itself.
  std::vector<std::uint64_t> inner_pointers_;

  std::uint64_t main_ = 0;
  Extent constructors_;
  Extent destructors_;
  Extent unwind_table_;
  std::array<std::uint64_t, 4> option_variables_{};
  Elf64_Phdr thread_locals_{};
  std::size_t thread_local_module_ = 0;
};

}  // namespace pollab::mpi
