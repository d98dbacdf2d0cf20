#pragma once

#include "core/frame.hpp"
#include "detector/detector.hpp"

#include <set>

namespace wirespeed::sim {

/// A pixel is one channel by one slice. It is lit if its mean is above this many electrons per tick.
inline constexpr double lit_level = 100;

/// Sums over the pixels of one plane, from which its scores follow. A score with nothing to divide by is NaN.
struct Tally {
    double result = 0;
    double truth = 0;
    double difference = 0; ///< absolute
    double pixels = 0;
    double lit_in_result = 0;
    double lit_in_truth = 0;
    double lit_in_both = 0;

    double efficiency() const { return ratio(lit_in_both, lit_in_truth); }
    double purity() const { return ratio(lit_in_both, lit_in_result); }
    double bias() const { return ratio(result, truth) - 1; }
    double error() const { return ratio(difference, truth); }
    double lit_fraction() const { return ratio(lit_in_result, pixels); }

  private:
    static double ratio(double part, double whole);
};

/// Borrows a frame.
struct FrameView {
    FrameInfo const& info;
    Samples samples;
};

/// Adds a frame to the tallies. The two are matched by channel and by tick, over the truth's whole slices; what one
/// of them lacks counts as zero. Refuses a channel that the detector does not have.
void tally(Detector const& detector, FrameView result, FrameView truth, PerPlane<Tally>& tallies,
           std::set<int> const& left_out = {});

} // namespace wirespeed::sim
