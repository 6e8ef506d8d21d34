// The cost of one probe, which grows as the polled set outgrows the caches.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pollab {

struct ProbeCurve {
  struct Point {
    double members = 1;
    double probe_ns = 0;
  };

  /// In rising order of members. There is at least one.
  std::vector<Point> points{Point{}};

  /// Reads "MEMBERS:NANOSECONDS" pairs, such as "8:0.9 512:3.3". Throws InputError.
  [[nodiscard]] static ProbeCurve parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// Linear in the logarithm of the set's size between points, and level beyond them.
  [[nodiscard]] double probe_ns(double members) const;
};

}  // namespace pollab
