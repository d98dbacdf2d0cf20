#pragma once

#include "core/fft.hpp"
#include "plan/anode_plan.hpp"
#include "plan/feature.hpp"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wirespeed {

/// A filter in time: one factor for each of the plan's `bins`.
using Spectrum = std::vector<Complex>;

struct GroupPlan {
    RowGroup group;
    int first_padded_row; ///< in a layout of the plane that has each group followed by its padding
    int padded_rows;

    /// What the 2-D spectrum is multiplied by: the wire filter over the response, with the delay and the transforms'
    /// scale. It is [padded_rows / 2 + 1][bins], since row frequencies k and padded_rows - k have the same factor.
    Matrix<Complex> kernel;
};

/// A filtered waveform, reduced to one value for each slice.
struct Slicing {
    std::string filter;
    Rebin rebin;
    Spectrum spectrum; ///< for a mean, it includes the averaging over a slice
};

struct PlanePlan {
    std::string_view name;
    int first_row; ///< among the rows of the anode
    int rows;
    int padded_rows = 0;
    std::vector<GroupPlan> groups;

    std::map<std::string, Spectrum> filters;
    std::vector<Slicing> slicings; ///< the first is the one that is thresholded
    Threshold threshold;
    RoiSource rois;
    std::vector<Feature> features; ///< empty unless the network gives the ROIs
    Rebaselining rebaselining;

    bool needs_coincidence() const;
};

/// All that a back end needs for the frames of one anode that pad to one length. It never changes.
struct Plan {
    Plan(std::shared_ptr<AnodePlan const> anode_plan, int padded_length, TickRatio tick_ratio = {});

    /// The ticks of the result, for a frame of so many.
    int ticks_of(int recorded_ticks) const { return static_cast<int>(ratio.of(recorded_ticks)); }

    /// The rows of all the slicings of the planes before `plane`.
    int sliced_rows(int plane) const;
    /// The padded rows of the planes before `plane`.
    int padded_rows(int plane) const;

    std::shared_ptr<AnodePlan const> anode;
    int length; ///< of the transforms in time
    /// Resampling costs nothing: rows are transformed at `recorded_length`, which spans the same time and so has the
    /// same frequencies, and come back at `length`.
    TickRatio ratio;
    int recorded_length;
    int bins; ///< the frequencies that are kept, from zero upwards
    PerPlane<PlanePlan> planes;
};

} // namespace wirespeed
