#include "workflows/validation/rig.hpp"

#include "core/check.hpp"
#include "core/threads.hpp"
#include "detector/detector.hpp"

#include <algorithm>

namespace wirespeed::validation {
namespace {

/// Room for a metre of drift, with as much again in which to judge the noise.
constexpr int frame_ticks = 2560;

sim::Volume const& first_volume(sim::Simulator const& simulator)
{
    if (simulator.volumes().empty()) {
        refuse("anode {} has no volume of argon in front of it", simulator.anode().ident());
    }
    return simulator.volumes().front();
}

} // namespace

Rig::Rig(Options const& options, std::uint64_t seed)
    : processor_(options),
      simulator_(processor_.detector(), options.anode.value_or(processor_.detector().anodes().front().ident()),
                 {0, frame_ticks}),
      volume_(first_volume(simulator_)), seed_(seed), random_(seed, {})
{
}

PlanePoint Rig::any_point(double share)
{
    auto const between = [&](double low, double high) {
        return std::lerp(low, high, 0.5 + share * random_.uniform(-0.5, 0.5));
    };
    sim::Volume::Area const& face = volume_.areas.front();
    return {between(face.low.z, face.high.z), between(face.low.y, face.high.y)};
}

Depo Rig::depo(PlanePoint point, double depth, double tick, double electrons) const
{
    double const time = (tick - depth / tick_length()) * simulator_.info().tick_ns - simulator_.transit_time();
    double const x = std::lerp(volume_.bounds.response_x, volume_.bounds.cathode_x, depth / greatest_depth());
    return {time, electrons, x, point.y, point.z};
}

std::vector<Depo> Rig::fluctuating_steps(double length)
{
    sim::Particles particles(volume_, random_);
    particles.bare_track({{}, {.x = 1}}, length, 1);
    return std::move(particles).depos();
}

FoundAndTrue<Matrix<float>> Rig::frames_for(std::span<Depo const> depos)
{
    std::vector<sim::Cloud> const clouds = simulator_.drift(depos);
    Matrix<std::int16_t> const adc = simulator_.digitise(clouds, {seed_, events_++}, processor_.threads());
    return {processor_.process(simulator_.adc_info(), Samples::of(adc.view())).dense(),
            simulator_.truth(clouds, processor_.threads())};
}

PerPlane<PlaneImages> Rig::run(std::span<Depo const> depos, Noise noise)
{
    if (noise == Noise::same) {
        --events_;
    }
    auto const [found, truth] = frames_for(depos);
    std::vector<std::int32_t> const& channels = simulator_.info().channels;
    PerPlane<PlaneImages> planes;
    for (int plane = 0; plane < plane_count; ++plane) {
        int const count = wires(plane).size();
        planes[plane] = {{count, ticks()}, {count, ticks()}};
        for (int wire = 0; wire < count; ++wire) {
            auto const row = static_cast<int>(std::ranges::lower_bound(channels, wires(plane).wires()[wire].channel) -
                                              channels.begin());
            std::ranges::copy(found[row], planes[plane].found[wire].begin());
            std::ranges::copy(truth[row], planes[plane].truth[wire].begin());
        }
    }
    return planes;
}

PerPlane<sim::Tally> Rig::score(sim::EventKind kind, int events)
{
    PerPlane<sim::Tally> tallies;
    for (int event = 0; event < events; ++event) {
        auto const [found, truth] = frames_for(sim::generate_event(simulator_, kind, 1, seed_, events_));
        sim::tally(processor_.detector(), {simulator_.info(), Samples::of(found.view())},
                   {simulator_.info(), Samples::of(truth.view())}, tallies);
    }
    return tallies;
}

} // namespace wirespeed::validation
