#include "node/sweeps/pack.hpp"

#include <algorithm>

namespace wirespeed::node {

PackPoint const& PackSeries::recommended() const
{
    auto const is_clean = [](PackPoint const& point) { return point.disturbances.empty(); };
    bool const has_clean = std::ranges::any_of(points, is_clean);
    auto const trusted = [&](PackPoint const& point) { return is_clean(point) || !has_clean ? point.jobs_per_s : 0; };
    double const best = trusted(*std::ranges::max_element(points, {}, trusted));
    return *std::ranges::find_if(points, [&](PackPoint const& point) { return trusted(point) >= 0.95 * best; });
}

std::optional<double> PackSeries::margin_mib() const
{
    PackPoint const& point = recommended();
    std::optional<double> const each = each_takes(&PackPoint::gpu_memory_mib);
    return each && point.gpu_room_mib ? std::optional(*point.gpu_room_mib - point.copies * *each) : std::nullopt;
}

std::optional<double> PackSeries::serial_share() const
{
    std::vector<std::pair<double, double>> times;
    for (PackPoint const& point : points) {
        if (times.empty() || point.disturbances.empty()) {
            times.emplace_back(point.copies, point.elapsed_s);
        }
    }
    return fit_serial_share(times);
}

std::optional<double> PackSeries::each_takes(std::optional<double> PackPoint::*memory) const
{
    std::optional<double> most;
    for (PackPoint const& point : points) {
        most = point.*memory ? std::max(most.value_or(0), *(point.*memory) / point.copies) : most;
    }
    return most;
}

std::optional<double> fit_serial_share(std::span<std::pair<double, double> const> times)
{
    double cross = 0;
    double squares = 0;
    for (auto const& [count, time] : times) {
        double const more = count / times.front().first - 1;
        cross += more * (time / times.front().second - 1);
        squares += more * more;
    }
    return squares > 0 ? std::optional(std::max(cross / squares, 0.0)) : std::nullopt;
}

} // namespace wirespeed::node
