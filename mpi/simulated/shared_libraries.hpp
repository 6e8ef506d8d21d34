// The shared libraries in the simulator's process. Unlike the program, each is there only once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pollab::mpi {

struct SharedLibrary {
  /// The function that is to be called in place of an imported one, or null to leave it.
  using Redirect = std::function<void*(std::string_view symbol)>;

  std::string path;
  std::uintptr_t base = 0;
  std::vector<std::span<const std::byte>> writable_segments;
  std::size_t thread_local_module = 0;
  std::size_t thread_local_bytes = 0;

  /// All that are loaded, with pollab itself.
  [[nodiscard]] static std::vector<SharedLibrary> loaded();

  [[nodiscard]] bool is_named(std::string_view start) const;
  /// Those of the calling thread.
  [[nodiscard]] std::span<std::byte> thread_locals() const;
  void redirect(const Redirect& replacement) const;
};

/// Notices when the ranks write to the globals of the program's libraries, which they share.
class LibraryGlobals {
 public:
  void add(const SharedLibrary& library);
  /// Warns of each library that has been written to since it was added.
  [[gnu::noinline]] void check();
  /// Checks at the first few calls, and then less and less often.
  void check_now_and_then() {
    if (++occasions_ == next_check_) [[unlikely]] {
      next_check_ += next_check_ / 8 + 1;
      check();
    }
  }

 private:
  struct Unchanged {
    SharedLibrary library;
    std::size_t hash;
  };

  std::vector<Unchanged> unchanged_;
  std::uint64_t occasions_ = 0;
  std::uint64_t next_check_ = 1;
};

}  // namespace pollab::mpi
