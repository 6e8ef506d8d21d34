// An open POSIX file. Every failure is thrown as MPI's error for it.
#pragma once

#include <mpi.h>

#include <string>

#include "pollab/engine/types.hpp"

namespace pollab::mpi {

/// Throws the error that `errno` stands for.
[[noreturn]] void fail_on_file(const std::string& path, int error_number);

class Descriptor {
 public:
  Descriptor(std::string path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  /// Returns how much there was before the end of the file.
  std::size_t read(MPI_Offset offset, Bytes buffer) const;
  void write(MPI_Offset offset, ConstBytes data) const;
  [[nodiscard]] MPI_Offset size() const;
  void resize(MPI_Offset bytes) const;
  void reserve(MPI_Offset bytes) const;
  void sync() const;

  /// Keeps other processes out of the whole file. Simulated ranks are one process, and take turns
  /// only where they spend time or wait, which a holder must not do.
  class Lock {
   public:
    Lock(const Descriptor& file, bool exclusive);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

 private:
  /// Makes a system call, again if a signal interrupts it.
  template <class Call>
  auto checked(const Call& call) const;

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace pollab::mpi
