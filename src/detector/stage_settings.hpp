#pragma once

/// The parts of a preset that kernels take as arguments.
namespace wirespeed {

/// Finds dead and noisy rows, by their noise as a multiple of what is typical of their plane in the frame.
struct Screening {
    float dead_below = 0;
    float noisy_above = 0;
};

/// Subtracts from each row its share of the median of its board's rows. Where that median strays, signal is likely,
/// and a straight line stands in for it.
struct CoherentRemoval {
    float protection_sigmas = 0; ///< how far the median must stray,
    float least_protection = 0;  ///< but within these ADC counts
    float most_protection = 0;
    int protection_ticks = 0; ///< bridged on either side of it
};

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
    /// An anchor is the mean of the samples that lie within this many slices of one end, and in no ROI.
    /// With 0, the anchors are the ROI's own first and last samples.
    int anchor_slices = 0;
    bool clips_negative = false;
};

} // namespace wirespeed
