#pragma once

#include "node/sweeps/power_curve.hpp"
#include "node/telemetry/gpu.hpp"

#include <functional>
#include <stop_token>

namespace wirespeed::node {

struct PowerSweep {
    std::shared_ptr<Gpu> gpu;
    std::vector<double> limits_w;
    /// Runs the load once, in this process or in its children, and gives the throughput. The first run is not counted.
    std::function<double()> measure;
    std::stop_token stop; ///< a request returns once the limit is back
    std::function<void(PowerPoint const&)> on_point;
};

/// `asked` or, if that is empty, eight from the card's highest to its lowest. Refuses one outside its range.
std::vector<double> limits_to_sweep(Gpu& gpu, std::vector<double> asked);

/// Changes the card's power limit, and puts back the one that it found on every way out. It refuses a card that others
/// use, and stops if another comes.
std::vector<PowerPoint> sweep_power(PowerSweep const& sweep);

/// A systemd unit that sets a limit at each boot.
/// \param gpu  if null, the unit is for all of a node's NVIDIA cards
std::string power_limit_unit(GpuInfo const* gpu, double watts);

} // namespace wirespeed::node
