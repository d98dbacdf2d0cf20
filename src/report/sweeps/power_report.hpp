#pragma once

#include "node/sweeps/power_curve.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

#include <filesystem>

namespace wirespeed::report {

inline constexpr char const* power_format = "wirespeed-power";

struct PowerQuestion {
    double share = 0.95; ///< of the throughput, that the sweet spot keeps

    /// At the wall, for a whole node.
    std::optional<double> budget_w;
    int cards = 1;
    double host_w = 0;     ///< what the rest of the node takes
    double efficiency = 1; ///< of its power supplies
    double idle_w = 0;     ///< of a card that does not work
};

/// As it is stored, too. docs/sizing.md lists the keys.
Json figures_of(std::span<node::PowerPoint const> points, PowerQuestion const& question);

/// These two take those figures.
std::string power_advice(Json const& figures);
void add_power(Page& page, Json const& figures);

/// Lines of "watts, throughput", or stored figures. Errors name the file.
std::vector<node::PowerPoint> read_power_points(std::filesystem::path const& path);

} // namespace wirespeed::report
