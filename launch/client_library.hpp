// A library that is loaded when it is needed: no build links to one.
#pragma once

#include <string>

namespace pollab::launch {

struct ClientLibrary {
  const char* file;
  const char* variable;  ///< Names another file.

  /// Null if it does not load.
  [[nodiscard]] void* load() const;
  [[nodiscard]] std::string remedy() const;

  /// Throws InputError if there is none.
  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }
  [[nodiscard]] void* symbol(const char* name) const;
};

inline constexpr ClientLibrary pmix_library{"libpmix.so.2", "POLLAB_PMIX_LIBRARY"};
inline constexpr ClientLibrary pmi2_library{"libpmi2.so.0", "POLLAB_PMI2_LIBRARY"};

}  // namespace pollab::launch
