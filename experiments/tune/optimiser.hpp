// dlib's global optimiser (MaxLIPO with trust regions), over a grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pollab::tune {

/// An index along each axis.
using Position = std::vector<std::size_t>;

/// False in a build without dlib.
[[nodiscard]] bool has_optimiser();

/// `count` positions that are worth trying at once, of which some may have been seen. `ranked` are
/// at least two different ones that have, the best first. Throws InputError if the optimiser's
/// program cannot be run.
[[nodiscard]] std::vector<Position> propose(const std::vector<std::size_t>& sizes,
                                            const std::vector<Position>& ranked, std::size_t count,
                                            std::uint32_t seed);

}  // namespace pollab::tune
