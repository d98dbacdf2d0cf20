#pragma once

namespace wirespeed {

enum class FeatureKind { slices, tight, mp2, mp3 };

/// One channel of the network's input.
struct Feature {
    FeatureKind kind;
    int slicing; ///< for FeatureKind::slices
    float scale;
};

} // namespace wirespeed
