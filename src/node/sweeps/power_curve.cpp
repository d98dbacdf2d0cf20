#include "node/sweeps/power_curve.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace wirespeed::node {
namespace {

struct Shape {
    char const* formula; ///< of x
    double (*at)(double x);
};

/// Cards level off gently, or sharply where they reach their highest clock.
constexpr auto shapes = std::to_array<Shape>({
    {"(1 − exp(−x))", [](double x) { return -std::expm1(-std::max(x, 0.0)); }},
    {"1 / (1 + exp(−x))", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"min(x, 1)", [](double x) { return std::clamp(x, 0.0, 1.0); }},
    {"min(√x, 1)", [](double x) { return std::sqrt(std::clamp(x, 0.0, 1.0)); }},
});

/// The mean at each limit. Neighbours that fall are then pooled, which is the least-squares way to make them rise.
std::vector<PowerPoint> rising_means(std::span<PowerPoint const> points)
{
    struct Pool {
        double throughput = 0;
        double draw = 0;
        double count = 0;
        std::size_t limits = 1;
    };
    std::map<double, Pool> by_limit;
    for (PowerPoint const& point : points) {
        Pool& pool = by_limit[point.limit_w];
        pool = {pool.throughput + point.throughput, pool.draw + point.draw_w.value_or(point.limit_w), pool.count + 1};
    }
    std::vector<PowerPoint> knots;
    std::vector<Pool> pools;
    for (auto [limit, pool] : by_limit) {
        knots.push_back({limit, 0, pool.draw / pool.count});
        for (; !pools.empty() && pools.back().throughput / pools.back().count > pool.throughput / pool.count;
             pools.pop_back()) {
            pool = {pool.throughput + pools.back().throughput, 0, pool.count + pools.back().count,
                    pool.limits + pools.back().limits};
        }
        pools.push_back(pool);
        for (PowerPoint& knot : std::span(knots).last(pool.limits)) {
            knot.throughput = pool.throughput / pool.count;
        }
    }
    return knots;
}

double between_knots(std::span<PowerPoint const> knots, double limit_w, auto const& value_of)
{
    auto const after = std::ranges::lower_bound(knots.subspan(1, knots.size() - 2), limit_w, {}, &PowerPoint::limit_w);
    PowerPoint const& before = *std::prev(after);
    PowerPoint const& next = *(&before + 1);
    return std::lerp(value_of(before), value_of(next), (limit_w - before.limit_w) / (next.limit_w - before.limit_w));
}

} // namespace

void mark_ignored_limits(std::span<PowerPoint> points)
{
    std::multimap<double, PowerPoint*, std::greater<>> from_the_top;
    for (PowerPoint& point : points) {
        if (point.flaw.empty() && point.draw_w > 1.05 * point.limit_w) {
            point.flaw = fmt::format("the card ignored the limit: it drew {:.0f} W", *point.draw_w);
        } else if (point.flaw.empty()) {
            from_the_top.emplace(point.limit_w, &point);
        }
    }
    std::vector<double> sound; // the throughput at the higher limits
    for (auto const& [watts, point] : from_the_top) {
        if (!sound.empty() && !point->draw_w) {
            // The median of three, since one slow run must not condemn all below it.
            std::vector<double> next(sound.end() - std::min<std::ptrdiff_t>(std::ssize(sound), 3), sound.end());
            std::ranges::sort(next);
            bool const is_low_and_at_full_speed =
                watts < 0.6 * from_the_top.begin()->first && point->throughput > 0.93 * std::ranges::max(sound);
            if (point->throughput > 1.1 * (is_low_and_at_full_speed ? sound.back() : next[next.size() / 2])) {
                point->flaw = "the card seems to have ignored the limit: it was faster than at higher ones";
                continue;
            }
        }
        sound.push_back(point->throughput);
    }
}

PowerCurve::PowerCurve(std::span<PowerPoint const> points)
{
    std::ranges::copy_if(points, std::back_inserter(sound_),
                         [](PowerPoint const& point) { return point.flaw.empty(); });
    knots_ = rising_means(sound_);
    if (knots_.size() < 3) {
        refuse("a curve needs sound points at three different limits, but there are {}", knots_.size());
    }
    double const scatter = residual_of_curve();
    for (std::size_t shape = 0; shape < shapes.size() && knots_.size() > 3; ++shape) { // three points fit anything
        Fit const found = fit(shape);
        fit_ = fit_ && fit_->squares <= found.squares ? fit_ : found;
    }
    if (residual_of_curve() > 2 * scatter + 0.01) { // none has the points' shape
        fit_.reset();
    }
    residual_ = residual_of_curve();
}

double PowerCurve::throughput_at(double limit_w) const
{
    return fit_ ? fit_->height * shapes[fit_->shape].at((limit_w - fit_->offset) / fit_->width)
                : between_knots(knots_, limit_w, [](PowerPoint const& knot) { return knot.throughput; });
}

double PowerCurve::draw_at(double limit_w) const
{
    return between_knots(knots_, limit_w, [](PowerPoint const& knot) { return knot.draw_w.value(); });
}

std::string PowerCurve::formula() const
{
    return fit_ ? fmt::format("{:.4g} × {}, with x = (watts − {:.1f}) / {:.1f}", fit_->height,
                              shapes[fit_->shape].formula, fit_->offset, fit_->width)
                : "straight lines between the points, made to rise";
}

double PowerCurve::sweet_spot_w(double share) const
{
    std::vector<double> const limits = whole_watts();
    return *std::ranges::find_if(limits,
                                 [&](double watts) { return throughput_at(watts) >= share * throughput_at(most_w()); });
}

double PowerCurve::most_efficient_w() const
{
    return std::ranges::max(whole_watts(), {}, [&](double watts) { return throughput_at(watts) / draw_at(watts); });
}

std::optional<PowerSplit> PowerCurve::split(double watts, int cards, double idle_w) const
{
    std::optional<PowerSplit> best;
    for (int working = 1; working <= cards; ++working) {
        double const each = std::min(std::floor((watts - (cards - working) * idle_w) / working), most_w());
        if (each >= least_w() && (!best || working * throughput_at(each) > best->throughput)) {
            best = {working, each, working * throughput_at(each)};
        }
    }
    return best;
}

// A grid that closes in on its best point, since two of the shapes have corners that would stall a gradient.
PowerCurve::Fit PowerCurve::fit(std::size_t shape) const
{
    constexpr int steps = 15; // to each side
    Fit best = fit_height(shape, 0, most_w() / 3);
    for (int round = 0; round < 25; ++round) {
        double const reach = std::pow(0.6, round);
        Fit const centre = best;
        for (int across = -steps; across <= steps; ++across) {
            for (int along = -steps; along <= steps; ++along) {
                Fit const tried = fit_height(shape, centre.offset + reach * most_w() * across / steps,
                                             centre.width * std::exp(3 * reach * along / steps));
                best = tried.squares < best.squares ? tried : best;
            }
        }
    }
    return best;
}

PowerCurve::Fit PowerCurve::fit_height(std::size_t shape, double offset, double width) const
{
    double cross = 0;
    double shape_squares = 1e-300;
    double squares = 0;
    for (PowerPoint const& point : sound_) {
        double const value = shapes[shape].at((point.limit_w - offset) / width);
        cross += value * point.throughput;
        shape_squares += value * value;
        squares += point.throughput * point.throughput;
    }
    return {shape, cross / shape_squares, offset, width, squares - cross * cross / shape_squares};
}

double PowerCurve::residual_of_curve() const
{
    double squares = 0;
    for (PowerPoint const& point : sound_) {
        squares += std::pow(point.throughput - throughput_at(point.limit_w), 2);
    }
    return std::sqrt(squares / static_cast<double>(sound_.size())) / knots_.back().throughput;
}

std::vector<double> PowerCurve::whole_watts() const
{
    std::vector<double> limits = {least_w()};
    while (limits.back() < most_w()) {
        limits.push_back(std::min(std::floor(limits.back()) + 1, most_w()));
    }
    return limits;
}

} // namespace wirespeed::node
