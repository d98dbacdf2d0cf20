#pragma once

#include "steps/coincide/rules.hpp"

namespace wirespeed::rules {

/// As FeatureKind.
enum { slices_feature, tight_feature, mp2_feature, mp3_feature, masked_feature, noise_feature };

/// How values become a feature that is no mask.
struct FeatureScaling {
    float factor;
    float compression;
};

/// \param unit  the plane's noise if the feature is relative to that, and otherwise 0
WIRESPEED_RULE FeatureScaling feature_scaling(float scale, float unit)
{
    FeatureScaling const scaling = {unit > 0.F ? scale / unit : scale, unit > 0.F ? 0.25F : 0.F};
    return scaling;
}

/// A shower's core is a thousand times the noise. Compression leaves small values as they are, and takes the root of
/// large ones.
WIRESPEED_RULE float scaled_by(FeatureScaling scaling, float value)
{
    return over_root(scaling.factor * value, 1.F + scaling.compression * magnitude(scaling.factor * value));
}

WIRESPEED_RULE float scaled_feature(float value, float scale, float unit)
{
    return scaled_by(feature_scaling(scale, unit), value);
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
