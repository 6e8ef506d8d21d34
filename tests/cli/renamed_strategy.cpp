// The least that a plug-in can be: a built-in strategy, under another name and with a key of its
// own.
#include "pollab/engine/polling/catalog.hpp"

#ifndef NAME
#define NAME "mine"
#endif
#ifndef BUILT_IN
#define BUILT_IN "full"
#endif

extern "C" void pollab_add_strategies(pollab::StrategyCatalog& catalog) {
  catalog.add(
      {.name = NAME,
       .help = "Full polling, from a plug-in.",
       .keys = {{.name = NAME "_knob", .initial = 1, .maximum = 9, .help = "Does nothing."}},
       .make = catalog.at(BUILT_IN).make});
}
