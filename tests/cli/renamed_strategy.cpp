// The least that a plug-in can be: full polling, under another name and with a key of its own.
#include "pollab/engine/polling/catalog.hpp"

extern "C" void pollab_add_strategies(pollab::StrategyCatalog& catalog) {
  catalog.add({.name = "mine",
               .help = "Full polling, from a plug-in.",
               .keys = {{.name = "mine_knob", .initial = 1, .maximum = 9, .help = "Does nothing."}},
               .make = catalog.at("full").make});
}
