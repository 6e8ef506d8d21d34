// A program's own malloc or operator new.
//
// In a process of its own, every library would call them too, and blocks pass freely between the
// program and its libraries. So here all libraries call the running rank's while its program runs,
// and the usual ones while pollab's code does.
#include <dlfcn.h>

#include <cstddef>
#include <new>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

/// `Tag` is a type of its own for each function.
template <class Tag, class Function>
struct Replaced;

template <class Tag, class Result, class... Arguments>
struct Replaced<Tag, Result(Arguments...)> {
  using Function = Result(Arguments...);

  static inline Function* usual = nullptr;
  static inline std::uint64_t offset = 0;

  static Result call(Arguments... arguments) {
    const RankHost* rank = calling_rank;
    return (rank != nullptr ? rank->globals.copy.function_at<Function>(offset)
                            : usual)(arguments...);
  }
};

struct Replacements {
  const ElfFile& program;
  StandInTable table;

  template <class Function, class Tag>
  void add(const char* symbol, Tag /*tag*/) {
    using One = Replaced<Tag, Function>;
    const std::optional<std::uint64_t> offset = program.exported(symbol);
    if (!offset) return;
    One::offset = *offset;
    One::usual = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
    table.emplace(symbol, address_of(One::call));
  }
};

}  // namespace

StandInTable replaced_allocator_stand_ins(const ElfFile& program) {
  using std::align_val_t;
  using std::size_t;
  using NoThrow = const std::nothrow_t&;
  Replacements all{program};
  all.add<void*(size_t)>("malloc", [] {});
  all.add<void*(size_t, size_t)>("calloc", [] {});
  all.add<void*(void*, size_t)>("realloc", [] {});
  all.add<void*(size_t, size_t)>("aligned_alloc", [] {});
  all.add<void*(size_t, size_t)>("memalign", [] {});
  all.add<int(void**, size_t, size_t)>("posix_memalign", [] {});
  all.add<size_t(void*)>("malloc_usable_size", [] {});
  all.add<void(void*)>("free", [] {});
  all.add<void*(size_t)>("_Znwm", [] {});
  all.add<void*(size_t)>("_Znam", [] {});
  all.add<void*(size_t, NoThrow)>("_ZnwmRKSt9nothrow_t", [] {});
  all.add<void*(size_t, NoThrow)>("_ZnamRKSt9nothrow_t", [] {});
  all.add<void*(size_t, align_val_t)>("_ZnwmSt11align_val_t", [] {});
  all.add<void*(size_t, align_val_t)>("_ZnamSt11align_val_t", [] {});
  all.add<void(void*)>("_ZdlPv", [] {});
  all.add<void(void*)>("_ZdaPv", [] {});
  all.add<void(void*, size_t)>("_ZdlPvm", [] {});
  all.add<void(void*, size_t)>("_ZdaPvm", [] {});
  all.add<void(void*, align_val_t)>("_ZdlPvSt11align_val_t", [] {});
  all.add<void(void*, align_val_t)>("_ZdaPvSt11align_val_t", [] {});
  all.add<void(void*, size_t, align_val_t)>("_ZdlPvmSt11align_val_t", [] {});
  all.add<void(void*, size_t, align_val_t)>("_ZdaPvmSt11align_val_t", [] {});
  return all.table;
}

}  // namespace pollab::mpi
