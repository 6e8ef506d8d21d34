// What a program says about itself, so that a fabric can explain where its time went.
#pragma once

#include <cstdint>
#include <string_view>

#include "pollab/engine/types.hpp"

namespace pollab {

/// It takes no time, and changes nothing about the run.
struct Annotation {
  enum class Kind : std::uint8_t {
    phase,         ///< What the rank does from now on is called `name`. Empty for no name.
    begin_span,    ///< Something that is timed begins. A span that is still open is dropped.
    end_span,      ///< It ends, and the results count it as `counted`: half, for a round trip.
    end_span_at,   ///< It ends, and only its first `counted` counts: the way there, say.
    forget_spans,  ///< The spans so far do not count after all.
  };

  Kind kind = Kind::phase;
  std::string_view name{};
  Picoseconds counted{0};
};

}  // namespace pollab
