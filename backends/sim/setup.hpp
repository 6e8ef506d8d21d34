// What the parts of a simulated rank's fabric are made from.
#pragma once

#include "pollab/backends/sim/cluster.hpp"

namespace pollab::sim {

class Outbox;
class Reception;
class TestWatch;

/// The last three do not exist yet while the parts are being made.
struct RankSetup {
  Cluster& cluster;
  Rank rank;
  Reception& reception;
  Outbox& outbox;
  TestWatch& tests;
};

}  // namespace pollab::sim
