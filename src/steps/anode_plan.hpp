#pragma once

#include "core/matrix.hpp"
#include "detector/cells.hpp"
#include "detector/detector.hpp"
#include "network/model.hpp"
#include "steps/preset.hpp"

#include <map>
#include <string>
#include <vector>

namespace wirespeed {

/// All that the steps need to know of an anode, whatever the length of its frames. It has no channel numbers and no
/// positions, so anodes of one shape have equal ones.
struct AnodePlan {
    struct Plane {
        int first_row; ///< among the rows of the anode
        int rows;
        std::vector<RowGroup> groups;
        Matrix<double> response; ///< as `strip_response` gives it
    };

    /// \param network_use  empty if the preset uses no network
    AnodePlan(Detector const& detector, int ident, std::string const& preset_name, NetworkUse network_use);

    /// The length of the longest response.
    int response_ticks() const;

    /// The length of the transforms for a frame: room for the response behind it, rounded up to a fast size.
    /// \param ticks  as recorded
    int padded_length(int ticks, TickRatio ratio = {}) const;

    int rows;
    double tick; ///< ns
    Preset preset;
    NetworkUse network;
    PerPlane<Plane> planes;
    std::vector<Cell> cells;
    Electronics electronics;
    std::vector<std::vector<int>> noise_groups; ///< of rows; empty unless the preset removes coherent noise
    std::vector<float> shield_shares;  ///< each U row's length over the longest; empty unless it removes shield pulses
    std::vector<float> expected_noise; ///< for each row, in ADC counts; or empty
    std::map<int, Calibration> calibration; ///< by row
    /// A hash of all the above but the network. Two anodes with the same one can share their chains.
    std::string shape;
};

} // namespace wirespeed
