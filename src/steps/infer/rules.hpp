#pragma once

#include "steps/coincide/rules.hpp"

namespace wirespeed::rules {

/// As FeatureKind.
enum { slices_feature, tight_feature, mp2_feature, mp3_feature };

/// One word of a feature that is a mask.
WIRESPEED_RULE unsigned feature_bits(int kind, unsigned seen, unsigned tight)
{
    if (kind == tight_feature) {
        return tight;
    }
    return kind == mp2_feature ? two_plane_bits(seen, tight) : three_plane_bits(seen, tight);
}

} // namespace wirespeed::rules
