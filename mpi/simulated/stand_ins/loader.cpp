// The dynamic loader's functions, which would take a copy of the program for pollab itself.
#include <dlfcn.h>

#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

void* open_library(RankHost& rank, const char* name, int flags) {
  if (name == nullptr) return dlopen(name, flags);
  try {
    return rank.job.image->open_library(name, flags);
  } catch (const InputError& error) {
    rank.abort(1, error.what());
  }
}

void* find_symbol(RankHost& rank, void* library, const char* name) {
  static const void* const whole_program = dlopen(nullptr, RTLD_NOW);
  if (library == RTLD_NEXT) return rank.job.image->find_import(name);
  if (library != RTLD_DEFAULT && library != whole_program) return dlsym(library, name);
  void* own = rank.globals.copy.exported(name);
  return own != nullptr ? own : rank.job.image->find_import(name);
}

}  // namespace

StandInTable loader_stand_ins() {
  return {
      {"dlopen", stand_in_unless_forked<::dlopen, open_library>()},
      {"dlsym", stand_in<::dlsym, find_symbol, Serves{.helpers = true, .children = true}>()},
  };
}

}  // namespace pollab::mpi
