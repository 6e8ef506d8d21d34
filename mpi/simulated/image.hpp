// A program that is loaded once and then copied, so that each simulated rank has its own globals.
//
// The dynamic loader resolves one original, whose code never runs. A copy is a private mapping of
// that, with its pointers to itself moved. So a rank costs one mapping and the pages that it
// writes, where dlopen would take a file, five mappings and a search of all earlier copies.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "pollab/mpi/run/program.hpp"
#include "pollab/mpi/simulated/shared_libraries.hpp"

namespace pollab::mpi {

/// The C library's variables for getopt, as one copy of the program sees them.
struct OptionVariables {
  int* index;
  char** argument;
  int* reports_errors;
  int* unknown;
};

/// The functions that are called in place of imported ones, by symbol.
using StandInTable = std::map<std::string_view, void*>;

struct StandIns {
  StandInTable for_program;
  StandInTable for_its_libraries;
  // These two are for libraries that pollab uses as well.
  StandInTable for_cxx_library;
  StandInTable for_every_library;
};

class Image {
 public:
  using Main = int(int, char**, char**);

  class Copy {
   public:
    Copy(const Image& image, std::byte* base) : image_(&image), base_(base) {}

    void construct(int argc, char** argv) const;
    template <class Function>
    [[nodiscard]] Function* function_at(std::uint64_t offset) const {
      return reinterpret_cast<Function*>(base_ + offset);
    }
    [[nodiscard]] Main* main() const { return function_at<Main>(image_->main_); }
    /// Null if the program exports no such symbol.
    [[nodiscard]] void* exported(std::string_view symbol) const;
    /// An ordinary executable keeps its own copy of stdout, std::cout and the like. Null if none.
    [[nodiscard]] void* copied_variable(std::string_view symbol) const;
    /// Runs the functions marked as destructors. Those of C++ objects are exit handlers instead.
    void destruct() const;
    [[nodiscard]] OptionVariables option_variables() const;
    /// The loader's number for the program's thread-local variables.
    [[nodiscard]] std::size_t thread_local_module() const { return image_->thread_local_module_; }
    /// A fresh set of the program's thread-local variables, from malloc.
    [[nodiscard]] std::byte* make_thread_locals() const;
    /// Gives them their first values on this thread, if they are at fixed addresses.
    void reset_fixed_thread_locals() const;

   private:
    const Image* image_;
    std::byte* base_;
  };

  /// Throws InputError, with the remedy, unless the simulator can load the program.
  static void check(const Executable& executable);

  /// Nothing is ever unloaded, so do this in a process that ends with the job. Throws InputError.
  Image(const Executable& executable, StandIns stand_ins);

  /// Nothing if the process is out of mappings.
  [[nodiscard]] std::optional<Copy> copy() const;

  /// Whether the program or one of its libraries uses this symbol.
  [[nodiscard]] bool imports(std::string_view symbol) const { return imports_.contains(symbol); }
  /// What the program would get if it imported this symbol, or null.
  [[nodiscard]] void* find_import(const std::string& symbol) const;
  /// The program's dlopen. Throws InputError.
  [[nodiscard]] void* open_library(const std::string& name, int flags);

  LibraryGlobals library_globals;

 private:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] void* replacement(const StandInTable& table, std::string_view symbol);
  void take_snapshot(const ElfFile& file, const std::byte* original);
  void relocate(const ElfFile::Relocation& relocation, std::byte* snapshot);
  void adopt_new_libraries();

  std::string path_;
  const ElfFile& file_;
  std::filesystem::path folder_;
  StandIns stand_ins_;
  std::set<std::uintptr_t> known_libraries_;
  std::set<std::string, std::less<>> imports_;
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
  std::map<std::string_view, std::uint64_t> copied_variables_;
  Elf64_Phdr thread_locals_{};
  bool has_fixed_thread_locals_ = false;
  std::size_t thread_local_module_ = 0;
};

}  // namespace pollab::mpi
