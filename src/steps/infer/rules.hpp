#pragma once

#include "steps/coincide/rules.hpp"

namespace wirespeed::rules {

/// As FeatureKind.
enum { slices_feature, tight_feature, mp2_feature, mp3_feature, masked_feature, noise_feature };

/// A shower's core is a thousand times the noise. This leaves small values as they are, and takes the root of large
/// ones.
WIRESPEED_RULE float compressed(float value)
{
    return over_root(value, 1.F + 0.25F * magnitude(value));
}

/// A feature that is no mask.
/// \param unit  the plane's noise if the feature is relative to that, and otherwise 0
WIRESPEED_RULE float scaled_feature(float value, float scale, float unit)
{
    return unit > 0.F ? compressed(scale / unit * value) : scale * value;
}

/// One word of a feature that is a mask.
WIRESPEED_RULE unsigned feature_bits(int kind, unsigned seen, unsigned tight)
{
    if (kind == tight_feature) {
        return tight;
    }
    return kind == mp2_feature ? two_plane_bits(seen, tight) : three_plane_bits(seen, tight);
}

} // namespace wirespeed::rules
