#include "pollab/launch/client_library.hpp"

#include <dlfcn.h>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::launch {

void* ClientLibrary::load() const {
  const std::string chosen = environment_value(variable);
  // Global, because the library's own plug-ins look for its symbols.
  return dlopen(chosen.empty() ? file : chosen.c_str(), RTLD_NOW | RTLD_GLOBAL);
}

std::string ClientLibrary::remedy() const {
  return std::string{"cannot load the launcher's library, "} + file + "; set " + variable +
         " to its path, or choose another --mpi";
}

void* ClientLibrary::symbol(const char* name) const {
  void* library = load();
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) throw InputError{remedy()};
  return found;
}

}  // namespace pollab::launch
