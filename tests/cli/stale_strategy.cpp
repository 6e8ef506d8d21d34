// A plug-in that pollab must refuse without calling it. Built without the engine's headers it has
// no stamp, and with them and _GLIBCXX_DEBUG it has another one.
#include <cstdlib>

#ifdef _GLIBCXX_DEBUG
#include "pollab/engine/polling/catalog.hpp"
#else
namespace pollab {
class StrategyCatalog;
}
#endif

extern "C" void pollab_add_strategies(pollab::StrategyCatalog& /*catalog*/) {
  std::abort();
}
