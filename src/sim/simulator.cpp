#include "sim/simulator.hpp"

#include "core/buffer.hpp"
#include "core/check.hpp"
#include "sim/binned_gaussian.hpp"

#include <algorithm>

namespace wirespeed::sim {

Simulator::Simulator(Detector const& detector, int anode_ident, Readout const& readout)
    : anode_(detector.anode(anode_ident)), readout_(readout), settings_(simulation_of(detector)),
      electronics_(detector.description().anode(anode_ident).electronics), field_(detector.field_response(anode_ident)),
      volumes_(volumes_of(detector, anode_)),
      lead_ticks_(readout.sees_earlier_charge ? Induction::response_ticks(field_, electronics_) : 0),
      // What wraps round lands in the lead, which is dropped; without a lead, it needs room of its own.
      fft_(2 * smooth_length(divide_up(readout.ticks + Induction::response_ticks(field_, electronics_), 2))),
      info_{.time_ns = readout.start_time, .tick_ns = electronics_.tick, .channels = anode_.channels()}
{
    for (int plane = 0; plane < plane_count; ++plane) {
        inductions_.emplace_back(anode_, plane, field_, electronics_, fft_.length());
        noises_.emplace_back(detector, anode_, plane, settings_, fft_.length());
    }
    std::ranges::sort(info_.channels);
    for (int const channel : anode_.channels()) {
        frame_rows_.push_back(
            static_cast<int>(std::ranges::lower_bound(info_.channels, channel) - info_.channels.begin()));
    }
}

Matrix<std::int16_t> Simulator::digitise(std::span<Cloud const> clouds, Conditions const& conditions,
                                         Threads& threads) const
{
    double const tick = electronics_.tick * (1 + settings_.slip_ticks / readout_.ticks);
    Window const window{readout_.start_time - lead_ticks_ * tick, tick, lead_ticks_ + readout_.ticks};
    double const full_scale = std::exp2(electronics_.adc_bits) - 1;
    double const counts_per_volt = full_scale / (electronics_.adc_high - electronics_.adc_low);
    auto const scale = static_cast<float>(counts_per_volt / fft_.length());

    Matrix<std::int16_t> adc(anode_.rows(), readout_.ticks);
    for (int plane = 0; plane < plane_count; ++plane) {
        Matrix<Complex> const signals = inductions_[plane].spectra(clouds, window, settings_.drift_speed, threads);
        auto const pedestal = static_cast<float>((settings_.baselines[plane] - electronics_.adc_low) * counts_per_volt);
        threads.for_each(signals.rows(), [&](int row, int /*slot*/) {
            int const frame_row = frame_rows_[anode_.planes[plane].first_row + row];
            Random random(conditions.seed, {conditions.event, info_.channels[frame_row]});
            float const gain = random.chance(conditions.dead_fraction) ? 0 : scale;
            Buffer const spectrum = Buffer::copy_of(std::as_bytes(signals[row]));
            Buffer const waveform(sizeof(float) * fft_.length());
            noises_[plane].add(row, static_cast<float>(conditions.noise_scale), random,
                               {spectrum.as<Complex>(), signals[row].size()});
            fft_.inverse(spectrum.as<Complex>(), waveform.as<float>());
            std::ranges::transform(std::span(waveform.as<float>() + lead_ticks_, readout_.ticks),
                                   adc[frame_row].begin(), [&](float voltage) {
                                       return static_cast<std::int16_t>(
                                           std::clamp(pedestal + gain * voltage, 0.F, static_cast<float>(full_scale)));
                                   });
        });
    }
    return adc;
}

Matrix<float> Simulator::truth(std::span<Cloud const> clouds, Threads& threads) const
{
    double const tick = electronics_.tick;
    Matrix<float> charge(anode_.rows(), readout_.ticks);
    threads.for_each(plane_count, [&](int plane, int /*slot*/) {
        PlaneRows const& rows = anode_.planes[plane];
        std::vector<float> pulse;
        for (Cloud const& cloud : clouds) {
            BinnedGaussian const in_time(
                (cloud.time + transit_time() - readout_.start_time) / tick,
                std::hypot(cloud.longitudinal_sigma / field_.speed / tick, settings_.truth_blur_ticks[plane]));
            pulse.clear();
            in_time.for_bins(0, readout_.ticks,
                             [&](int /*tick*/, float share, float /*upper*/) { pulse.push_back(share); });
            if (pulse.empty()) {
                continue;
            }
            WirePlane const& wires = anode_.wires.faces[cloud.face][plane];
            BinnedGaussian const across(
                wires.coordinate(cloud.centre) + 0.5,
                std::hypot(cloud.transverse_sigma / wires.pitch(), settings_.truth_blur_pitches[plane]));
            across.for_bins(0, wires.size(), [&](int wire, float share, float /*upper*/) {
                float* const target = &charge[frame_rows_[rows.first_row + rows.row_of_wire[cloud.face][wire]]]
                                             [std::max(in_time.first(), 0)];
                for (std::size_t index = 0; index < pulse.size(); ++index) {
                    target[index] += static_cast<float>(cloud.electrons) * share * pulse[index];
                }
            });
        }
    });
    return charge;
}

SimulationSettings const& simulation_of(Detector const& detector)
{
    if (!detector.description().simulation) {
        refuse("the detector {} cannot be simulated: its description has no \"simulation\"",
               detector.description().name);
    }
    return *detector.description().simulation;
}

std::vector<Volume> volumes_of(Detector const& detector, Anode const& anode)
{
    std::vector<Volume> volumes;
    for (DriftVolume const& bounds : simulation_of(detector).volumes) {
        if (bounds.anode == anode.ident()) {
            volumes.emplace_back(anode, bounds);
        }
    }
    return volumes;
}

} // namespace wirespeed::sim
