#pragma once

#include <algorithm>
#include <cmath>

namespace wirespeed::node {

/// The share of a memory that is never counted on: a sampled peak is a lower bound, and memory fragments.
inline constexpr double usual_spare_memory = 0.05;

/// The one rule by which `report`, `pack` and `submit` say how many jobs fit: their peaks may all coincide.
inline double room_needed_mib(int jobs, double job_mib, double spare = usual_spare_memory)
{
    return jobs * job_mib / (1 - spare);
}

/// How many of a job one GPU has room for.
struct Fit {
    double job_mib;
    double room_mib; ///< the card's, less the driver's reserve and what others hold

    /// At least the one that has run.
    int jobs() const
    {
        return static_cast<int>(std::clamp(std::floor(room_mib / room_needed_mib(1, job_mib)), 1.0, 1e6));
    }
    double margin_mib() const { return room_mib - jobs() * job_mib; }
};

} // namespace wirespeed::node
