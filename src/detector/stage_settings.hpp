#pragma once

/// The parts of a preset that kernels take as arguments.
namespace wirespeed {

/// How a row's noise is judged from its slices.
enum class NoiseEstimator {
    deviation, ///< the standard deviation, signal included; the threshold counts from zero
    median,    ///< 1.4826 median absolute deviations; the threshold counts from the median
};

/// A slice is in the tight mask if it exceeds `factor` * noise + `offset`.
struct Threshold {
    NoiseEstimator estimator = NoiseEstimator::deviation;
    float factor = 0;
    float offset = 0; ///< electrons per tick
};

/// How an ROI's samples become charge: a straight baseline is drawn between two anchors, and subtracted.
struct Rebaselining {
    int gap = 0;        ///< ticks from each end of the ROI outwards to its anchor
    int half_width = 0; ///< an anchor is the mean of the samples within this many ticks
    bool clips_negative = false;
};

} // namespace wirespeed
