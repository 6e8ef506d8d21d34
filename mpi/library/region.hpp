// The part of a run that its results cover: all of it, unless MPI_Pcontrol marks some.
#pragma once

#include "pollab/engine/endpoint.hpp"
#include "pollab/mpi/host/report.hpp"

namespace pollab::mpi {

class Region {
 public:
  void open(Endpoint& endpoint) {
    if (open_) return;
    open_ = true;
    total_.counters -= endpoint.counters();
    total_.time -= endpoint.now();
  }

  void close(Endpoint& endpoint) {
    if (!open_) return;
    open_ = false;
    total_.time += endpoint.now();
    total_.counters += endpoint.counters();
  }

  /// Level 0 stops the clock and level 1 starts it. The first start drops what came before.
  void control(Endpoint& endpoint, int level) {
    if (level == 0) {
      close(endpoint);
      total_.marked = true;
    } else if (level == 1) {
      if (!total_.started) *this = {};
      total_.started = total_.marked = true;
      open(endpoint);
    }
  }

  [[nodiscard]] const RankReport& total() const { return total_; }

 private:
  RankReport total_;
  bool open_ = false;
};

}  // namespace pollab::mpi
