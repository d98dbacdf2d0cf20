#include "core/units.hpp"
#include "sim/events.hpp"
#include "sim/score.hpp"
#include "sim/simulator.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed::test {
namespace {

using testing::DoubleNear;

/// The strongest waveform of a plane, and the plane's sum.
struct Pulse {
    std::vector<double> waveform;
    double plane_sum = 0;

    double highest() const { return std::ranges::max(waveform); }
    double lowest() const { return std::ranges::min(waveform); }
    auto highest_tick() const { return std::ranges::max_element(waveform) - waveform.begin(); }
    auto lowest_tick() const { return std::ranges::min_element(waveform) - waveform.begin(); }
    double sum() const { return std::reduce(waveform.begin(), waveform.end()); }
};

/// Of 10,000 electrons over a wire of `plane` in tick 0, in ADC counts. The charge simulated is larger, so that the
/// digitiser's rounding does not show.
Pulse point_response(Detector const& detector, int plane)
{
    constexpr double magnification = 40;
    sim::Simulator const simulator(detector, 0, {0, 400});
    Wire const& wire = simulator.anode().wires.faces[0][plane].wires()[300];
    sim::Cloud const cloud{0, simulator.info().tick_ns / 2, magnification * 1e4, wire.centre(), 0, 0};
    Threads threads;
    Matrix<std::int16_t> const adc = simulator.digitise({&cloud, 1}, {.noise_scale = 0}, threads);
    Matrix<std::int16_t> const quiet = simulator.digitise({}, {.noise_scale = 0}, threads);
    Pulse pulse;
    for (int row = 0; row < adc.rows(); ++row) {
        int const channel = simulator.info().channels[row];
        for (int tick = 0; detector.locate(channel).plane == plane && tick < adc.columns(); ++tick) {
            double const counts = (adc[row][tick] - quiet[row][tick]) / magnification;
            pulse.plane_sum += counts;
            if (channel == wire.channel) {
                pulse.waveform.push_back(counts);
            }
        }
    }
    return pulse;
}

PerPlane<double> noise_rms(Detector const& detector, double scale = 1)
{
    sim::Simulator const simulator(detector, 0, {0, 3000});
    Threads threads;
    Matrix<std::int16_t> const adc = simulator.digitise({}, {.noise_scale = scale}, threads);
    Matrix<std::int16_t> const quiet = simulator.digitise({}, {.noise_scale = 0}, threads);
    PerPlane<double> rms{};
    for (int row = 0; row < adc.rows(); ++row) {
        int const plane = detector.locate(simulator.info().channels[row]).plane;
        for (int tick = 0; tick < adc.columns(); ++tick) {
            rms[plane] +=
                square(adc[row][tick] - quiet[row][tick]) / adc.columns() / simulator.anode().planes[plane].rows();
        }
    }
    std::ranges::transform(rms, rms.begin(), [](double variance) { return std::sqrt(variance); });
    return rms;
}

Detector const& builtin()
{
    static Detector const detector(read_description("builtin"));
    return detector;
}

using PdhdSimulation = ReferenceTest;

TEST_F(PdhdSimulation, MeetsTheCheckValuesOfAPointCharge)
{
    Detector const pdhd(read_description("pdhd"));
    struct Expected {
        int plane;
        double high;
        int high_tick;
        double low;
        int low_tick;
    };
    for (auto const [plane, high, high_tick, low, low_tick] :
         {Expected{0, 88, 121, -73, 127}, {1, 76, 125, -73, 131}}) {
        Pulse const pulse = point_response(pdhd, plane);
        EXPECT_NEAR(pulse.highest(), high, 1);
        EXPECT_EQ(pulse.highest_tick(), high_tick);
        EXPECT_NEAR(pulse.lowest(), low, 1);
        EXPECT_EQ(pulse.lowest_tick(), low_tick);
    }
    Pulse const collected = point_response(pdhd, 2);
    EXPECT_NEAR(collected.highest(), 225, 1);
    EXPECT_EQ(collected.highest_tick(), 132);
    EXPECT_NEAR(collected.sum(), 1445, 5);
}

TEST_F(PdhdSimulation, HasTheMeasuredNoise)
{
    EXPECT_THAT(noise_rms(Detector(read_description("pdhd"))), testing::Pointwise(DoubleNear(0.1), {13.6, 13.7, 10.7}));
}

TEST(BuiltinResponse, CollectsOnWAndOnlyInducesOnUAndV)
{
    Pulse const collected = point_response(builtin(), 2);
    EXPECT_NEAR(collected.sum(), 1445, 30) << "the same electronics as ProtoDUNE-HD's see the same charge";
    for (int const plane : {0, 1}) {
        Pulse const induced = point_response(builtin(), plane);
        EXPECT_NEAR(induced.sum() / collected.sum(), 0, 0.03);
        EXPECT_GT(induced.highest(), 50);
        EXPECT_LT(induced.lowest(), -50);
        EXPECT_LT(induced.highest_tick(), induced.lowest_tick());
        EXPECT_LT(induced.highest_tick(), collected.highest_tick());
    }
}

TEST(Simulator, ScalesItsNoise)
{
    EXPECT_THAT(noise_rms(builtin(), 2), testing::Pointwise(DoubleNear(0.6), {27.2, 27.4, 21.4}));
}

TEST(Simulator, DriftsDiffusesAndAbsorbs)
{
    sim::Simulator const simulator(builtin(), 0, {0, 100});
    double const response_x = simulator.volumes().front().bounds.response_x;
    std::vector<Depo> const depos = {{0, 1e4, response_x + 1605.63, 3000, 1000}, // a millisecond away
                                     {0, 1e4, response_x - 16.0563, 3000, 1000},
                                     {0, 1e4, 100, 3000, 1000}, // beyond the cathode
                                     {0, 1e4, response_x + 100, 7000, 1000}};
    std::vector<sim::Cloud> const clouds = simulator.drift(depos);
    ASSERT_EQ(clouds.size(), 2);
    EXPECT_NEAR(clouds[0].time, units::ms, 1);
    EXPECT_NEAR(clouds[0].electrons, 1e4 * std::exp(-1 / 35.0), 0.01);
    EXPECT_NEAR(clouds[0].longitudinal_sigma, std::sqrt(0.8), 1e-4);
    EXPECT_NEAR(clouds[0].transverse_sigma, std::sqrt(1.76), 1e-4);
    EXPECT_NEAR(clouds[1].time, -10 * units::us, 1);
    EXPECT_EQ(clouds[1].electrons, 1e4);
}

TEST(Simulator, PutsAllTheChargeInEachPlanesTruth)
{
    sim::Simulator const simulator(builtin(), 0, {0, 400});
    sim::Cloud const cloud{0, 20 * units::us, 12345, {1000, 3000}, 0.7, 1.1};
    Threads threads;
    Matrix<float> const truth = simulator.truth({&cloud, 1}, threads);
    FrameInfo const& info = simulator.info();
    PerPlane<sim::Tally> tallies;
    sim::tally(builtin(), {info, Samples::of(truth.view())}, {info, Samples::of(truth.view())}, tallies);
    for (sim::Tally const& plane : tallies) {
        EXPECT_NEAR(ticks_per_slice * plane.truth, 12345, 1);
        EXPECT_EQ(plane.error(), 0);
        EXPECT_EQ(plane.purity(), 1);
    }
}

TEST(Simulator, DependsOnTheSeedAndNotOnTheThreads)
{
    sim::Simulator const simulator(builtin(), 0, {0, 600});
    auto const frame = [&](std::uint64_t seed, int count) {
        Threads threads(count);
        std::vector<Depo> const depos = sim::generate_event(simulator, sim::EventKind::mixed, 1, seed, 0);
        return simulator.digitise(simulator.drift(depos), {.seed = seed}, threads);
    };
    EXPECT_TRUE(frame(1, 1) == frame(1, 2));
    EXPECT_FALSE(frame(1, 2) == frame(2, 2));
}

TEST(Events, OfEveryKindReachTheAnodeInTime)
{
    sim::Simulator const simulator(builtin(), 0, {0, 2000});
    Threads threads;
    for (auto const& [name, kind] : sim::event_kinds()) {
        Matrix<float> const truth =
            simulator.truth(simulator.drift(sim::generate_event(simulator, kind, 1, 5, 0)), threads);
        EXPECT_EQ(std::ranges::max(truth.flat()) > sim::lit_level, kind != sim::EventKind::noise) << name;
    }
}

} // namespace

} // namespace wirespeed::test
