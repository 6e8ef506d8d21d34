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
    TrafficCells outside;
    total_.counters -= endpoint.counters_and_traffic(outside);
    opened_at_ = endpoint.now();
    endpoint.annotate({.kind = Annotation::Kind::begin_span});
  }

  void close(Endpoint& endpoint) {
    if (!open_) return;
    open_ = false;
    const Picoseconds length = endpoint.now() - opened_at_;
    total_.time += length;
    endpoint.annotate({.kind = Annotation::Kind::end_span, .counted = length});
    TrafficCells sent;
    total_.counters += endpoint.counters_and_traffic(sent);
    add_traffic(total_.traffic, sent);
  }

  /// Level 0 stops the clock and level 1 starts it. The first start drops what came before.
  void control(Endpoint& endpoint, int level) {
    if (level == 0) {
      close(endpoint);
      total_.marked = true;
    } else if (level == 1) {
      if (!total_.started) {
        *this = {};
        endpoint.annotate({.kind = Annotation::Kind::forget_spans});
      }
      total_.started = total_.marked = true;
      open(endpoint);
    }
  }

  [[nodiscard]] const RankReport& total() const { return total_; }

 private:
  RankReport total_;
  Picoseconds opened_at_{0};
  bool open_ = false;
};

}  // namespace pollab::mpi
