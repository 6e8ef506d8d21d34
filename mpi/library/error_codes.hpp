// The error codes that a rank knows: the standard's classes, and those that the program has added.
#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace pollab::mpi {

/// A callback of the program's may fail with any number, and the library returns it as it is. So
/// every number has a class and a text.
class ErrorCodes {
 public:
  [[nodiscard]] int add_class();
  [[nodiscard]] int add_code(int error_class);
  void set_text(int code, const char* text);

  [[nodiscard]] int class_of(int code) const;
  [[nodiscard]] std::string describe(int code) const;
  /// The attribute MPI_LASTUSEDCODE points here.
  [[nodiscard]] const int& last_class() const { return last_class_; }

 private:
  struct Added {
    int error_class = MPI_ERR_UNKNOWN;
    std::string text;
  };

  [[nodiscard]] int next_code() const {
    return MPI_ERR_LASTCODE + 1 + static_cast<int>(added_.size());
  }
  [[nodiscard]] bool is_added(int code) const {
    return code > MPI_ERR_LASTCODE && code < next_code();
  }
  [[nodiscard]] static std::size_t index_of(int code) {
    return static_cast<std::size_t>(code - MPI_ERR_LASTCODE - 1);
  }

  std::vector<Added> added_;
  int last_class_ = MPI_ERR_LASTCODE;
};

}  // namespace pollab::mpi
