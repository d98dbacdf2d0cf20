#include "core/check.hpp"
#include "node/sweeps/pack.hpp"
#include "node/sweeps/power_curve.hpp"
#include "node/sweeps/search.hpp"
#include "support/support.hpp"

#include <cmath>
#include <random>

namespace wirespeed::node {
namespace {

std::vector<Knob> const knobs = {{"streams", {1, 2, 3, 4, 6}}, {"batch", {1, 2, 4, 8}}, {"idle", {0, 1, 2, 3}}};
Choice const first = {{"streams", 2}, {"batch", 1}, {"idle", 1}};

bool always()
{
    return true;
}

TEST(Search, ClimbsAsFarAsTheMemoryAllows)
{
    auto const measure = [](Choice const& choice) {
        if (choice.at("streams") > 4) {
            refuse("no room");
        }
        return choice.at("streams") * (choice.at("batch") == 4 ? 1.2 : 1) * (1 + 0.001 * choice.at("idle"));
    };
    SearchResult const result = search(knobs, first, measure, always);
    EXPECT_EQ(result.best, (Choice{{"streams", 4}, {"batch", 4}, {"idle", 1}}));
    EXPECT_NEAR(result.best_score / result.first_score, 2.4, 1e-9);
    EXPECT_NE(std::ranges::find(result.trials, "no room", &Trial::refusal), result.trials.end());
}

TEST(Search, SeldomTakesNoiseForAGain)
{
    int moved = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        std::normal_distribution noise(100.0, 5.0);
        moved += search(
                     knobs, first, [&](Choice const& /*choice*/) { return noise(random); }, always)
                             .best != first
                     ? 1
                     : 0;
    }
    EXPECT_LT(moved, 30);
}

TEST(Search, StopsWithItsTime)
{
    int trials = 0;
    SearchResult const result = search(
        knobs, first, [&](Choice const& choice) { return ++trials, choice.at("streams"); }, [&] { return trials < 6; });
    EXPECT_EQ(trials, 6);
    EXPECT_TRUE(result.ran_out_of_time);
    EXPECT_EQ(result.best, first); // the gain was seen, but not confirmed
}

PackSeries series_of(std::vector<double> const& elapsed_s)
{
    PackSeries series;
    for (int copies = 1; double const seconds : elapsed_s) {
        series.points.push_back({copies, seconds, copies / seconds});
        ++copies;
    }
    return series;
}

TEST(Pack, RecommendsTheFewestNearTheBest)
{
    PackSeries series = series_of({10, 12, 16, 21, 26});
    EXPECT_EQ(series.recommended().copies, 3);
    series.points[2].disturbances = {"others used GPU 0"};
    EXPECT_EQ(series.recommended().copies, 4);
    EXPECT_NEAR(series_of({10, 13, 16, 19}).serial_share().value(), 0.3, 1e-12);
}

TEST(Pack, SharingMayCostMoreThanQueueing)
{
    PackSeries const series = series_of({29, 63, 98});
    EXPECT_EQ(series.recommended().copies, 1);
    EXPECT_GT(series.serial_share(), 1);
}

std::vector<PowerPoint> sampled(auto const& throughput_at, double noise = 0)
{
    std::mt19937 random(1);
    std::vector<PowerPoint> points;
    for (int watts = 100; watts <= 350; watts += 25) {
        points.push_back({double(watts), throughput_at(watts) * (1 + noise * std::normal_distribution()(random))});
    }
    return points;
}

TEST(PowerCurve, FindsTheSweetSpotOfEachShape)
{
    using Curve = double (*)(double);
    for (Curve const truth : std::initializer_list<Curve>{
             [](double w) { return 900 * (1 - std::exp(-(w - 70) / 60)); },
             [](double w) { return 40 / (1 + std::exp(-(w - 150) / 30)); },
             [](double w) { return std::min(w - 50, 180.0); }, [](double w) { return std::cbrt(w - 90); },
             [](double w) { return w; }, [](double /*w*/) { return 7.0; }}) {
        double expected = 100;
        while (truth(expected) < 0.95 * truth(350)) {
            ++expected;
        }
        EXPECT_NEAR(PowerCurve(sampled(truth)).sweet_spot_w(0.95), expected, 10);
        EXPECT_NEAR(PowerCurve(sampled(truth, 0.005)).sweet_spot_w(0.95), expected, 15);
    }
}

TEST(PowerCurve, SplitsABudget)
{
    PowerCurve const curve(sampled([](double watts) { return std::min(watts - 80, 170.0); }));
    EXPECT_NEAR(curve.most_efficient_w(), 250, 2);
    PowerSplit const tight = curve.split(1000, 10, 0).value(); // ten at 100 W would give 200
    EXPECT_EQ(std::pair(tight.cards, tight.limit_w), std::pair(4, 250.0));
    EXPECT_NEAR(tight.throughput, 680, 5);
    EXPECT_EQ(curve.split(1000, 10, 40).value().cards, 3);
    EXPECT_EQ(curve.split(9000, 10, 0).value().limit_w, 350);
    EXPECT_FALSE(curve.split(90, 10, 0));
}

TEST(PowerCurve, LeavesOutFlawedPoints)
{
    std::vector<PowerPoint> const points = {{100, 99, {}, "ignored"}, {200, 50}, {300, 100}};
    EXPECT_THAT([&] { PowerCurve{points}; }, test::is_refused_with("there are 2"));
}

} // namespace

} // namespace wirespeed::node
