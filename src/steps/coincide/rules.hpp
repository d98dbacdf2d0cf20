#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// MP2: the two other planes see charge where this one does not.
WIRESPEED_RULE unsigned two_plane_bits(unsigned seen, unsigned tight)
{
    return seen & ~tight;
}

/// MP3: all three planes see charge.
WIRESPEED_RULE unsigned three_plane_bits(unsigned seen, unsigned tight)
{
    return seen & tight;
}

} // namespace wirespeed::rules
