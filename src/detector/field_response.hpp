#pragma once

#include "core/grid.hpp"

#include <filesystem>
#include <vector>

namespace wirespeed {

/// The current that one electron induces on a wire as it drifts along one path.
struct PathResponse {
    double pitch_position;       ///< mm from the wire, where the path starts
    std::vector<double> current; ///< positron charges per ns
};

/// Paths that cover the lower half of each wire's strip, in ascending order. The rest are their mirror images.
struct PlaneResponse {
    double pitch = 0; ///< mm
    std::vector<PathResponse> paths;

    /// How many wires on either side feel an electron.
    int reach() const;
    int samples() const { return static_cast<int>(paths.front().current.size()); }
};

struct FieldResponse {
    double period = 0; ///< ns between samples
    double origin = 0; ///< mm from the collection plane, where the paths start
    double speed = 0;  ///< mm per ns
    PerPlane<PlaneResponse> planes;
};

/// Reads a Wire-Cell field response file.
FieldResponse read_field_response(std::filesystem::path const& path);

} // namespace wirespeed
