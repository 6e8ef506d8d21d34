// How a comparison changes along one axis: who leads where, and where variants cross.
#pragma once

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

[[nodiscard]] std::optional<std::size_t> choose_scale_axis(const std::vector<std::string>& axes,
                                                           const std::vector<Cell>& cells);

[[nodiscard]] std::vector<Series> make_series(const RunRecord& record,
                                              const std::vector<Cell>& cells, std::size_t axis);

}  // namespace pollab
