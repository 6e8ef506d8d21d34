// The function that a stand-in has taken the place of.
#pragma once

#include <dlfcn.h>

/// It is looked up once, and never under a lock, which a parked thread might hold.
#define POLLAB_NEXT_DEFINITION(name)                       \
  ([] {                                                    \
    static constinit void* found = nullptr;                \
    if (found == nullptr) found = dlsym(RTLD_NEXT, #name); \
    return reinterpret_cast<decltype(&::name)>(found);     \
  }())
