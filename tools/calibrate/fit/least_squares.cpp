#include "pollab/tools/calibrate/fit/least_squares.hpp"

#include <cminpack.h>

#include <algorithm>
#include <cmath>
#include <exception>

namespace pollab::calibration {
namespace {

/// MINPACK sizes its steps by the unknowns' magnitude, so it is shown them shifted away from zero.
constexpr double shift = 100;
constexpr double derivative_step = 0.04;
constexpr int max_iterations = 25;

struct Search {
  const ResidualFunction& function;
  std::exception_ptr failure;
};

std::vector<double> unshifted(std::vector<double> point) {
  for (double& unknown : point) unknown -= shift;
  return point;
}

int evaluate_for_minpack(void* context, int /*rows*/, int columns, const double* point,
                         double* residuals, int /*purpose*/) {
  Search& search = *static_cast<Search*>(context);
  try {
    std::ranges::copy(search.function(unshifted({point, point + columns})), residuals);
    return 0;
  } catch (...) {
    search.failure = std::current_exception();
    return -1;
  }
}

/// The residual whose square is Huber's loss.
double tempered(double residual) {
  const double size = std::abs(residual);
  if (size <= robust_from) return residual;
  return std::copysign(std::sqrt(robust_from * (2 * size - robust_from)), residual);
}

/// Moves `start` to a minimum of the sum of squares, and fills `residuals` with those there.
void descend(const ResidualFunction& function, std::vector<double>& start,
             std::vector<double>& residuals) {
  const std::size_t count = residuals.size();
  const std::size_t unknowns = start.size();
  const int rows = static_cast<int>(count);
  const int columns = static_cast<int>(unknowns);

  std::vector<double> point = start;
  for (double& unknown : point) unknown += shift;
  std::vector<double> scales(unknowns, 1);
  std::vector<double> jacobian(count * unknowns);
  std::vector<int> pivots(unknowns);
  std::vector<std::vector<double>> work(5, std::vector<double>(count));
  constexpr double cost_tolerance = 2e-3;
  constexpr double step_tolerance = 1e-3 / shift;
  constexpr int use_given_scales = 2;
  int evaluations = 0;
  Search search{function};
  lmdif(evaluate_for_minpack, &search, rows, columns, point.data(), residuals.data(),
        cost_tolerance, step_tolerance, 0, max_iterations * (columns + 1),
        std::pow(derivative_step / shift, 2), scales.data(), use_given_scales,
        1 / (shift * std::sqrt(columns)), 0, &evaluations, jacobian.data(), rows, pivots.data(),
        work[0].data(), work[1].data(), work[2].data(), work[3].data(), work[4].data());
  if (search.failure) std::rethrow_exception(search.failure);
  start = unshifted(point);
}

}  // namespace

std::vector<double> least_squares(const ResidualFunction& function, std::size_t unknowns) {
  std::vector<double> point(unknowns);
  std::vector<double> residuals = function(point);
  // Far from the answer every residual is large, and plain squares lead there in fewer steps.
  descend(function, point, residuals);
  const auto is_large = [](double residual) { return std::abs(residual) > robust_from; };
  if (std::ranges::none_of(residuals, is_large)) return point;

  const auto robust = [&](const std::vector<double>& at) {
    std::vector<double> all = function(at);
    std::ranges::transform(all, all.begin(), tempered);
    return all;
  };
  descend(robust, point, residuals);
  return point;
}

}  // namespace pollab::calibration
