#include "pollab/simmodels/probe_curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "pollab/engine/errors.hpp"

namespace pollab {

ProbeCurve ProbeCurve::parse(std::string_view text) {
  constexpr double dearest_probe_ns = 1e5;
  const auto refuse = [&] {
    return InputError(fmt::format(
        "\"{}\" is not a curve; write SIZE:NANOSECONDS pairs, with sizes rising from 1 and "
        "costs from 0 to {}, such as \"8:0.9 512:3.3\"",
        text, dearest_probe_ns));
  };

  ProbeCurve curve{.points = {}};
  std::istringstream words{std::string(text)};
  while (!(words >> std::ws).eof()) {
    Point point;
    char separator = 0;
    if (!(words >> point.members >> separator >> point.probe_ns) || separator != ':')
      throw refuse();
    const bool rises = curve.points.empty() || point.members > curve.points.back().members;
    if (!rises || point.members < 1) throw refuse();
    if (point.probe_ns < 0 || point.probe_ns > dearest_probe_ns) throw refuse();
    curve.points.push_back(point);
  }
  if (curve.points.empty()) throw refuse();
  return curve;
}

std::string ProbeCurve::text() const {
  std::string words;
  for (const Point& point : points) {
    words += fmt::format("{}{}:{}", words.empty() ? "" : " ", point.members, point.probe_ns);
  }
  return words;
}

double ProbeCurve::probe_ns(double members) const {
  const auto above = std::find_if(points.begin(), points.end(), [members](const Point& point) {
    return point.members > members;
  });
  if (above == points.begin()) return points.front().probe_ns;
  if (above == points.end()) return points.back().probe_ns;
  const Point& below = *(above - 1);
  const double share = std::log(members / below.members) / std::log(above->members / below.members);
  return std::lerp(below.probe_ns, above->probe_ns, share);
}

}  // namespace pollab
