#include "sim/simulator.hpp"

#include "core/buffer.hpp"
#include "core/check.hpp"
#include "core/units.hpp"
#include "detector/channels.hpp"
#include "sim/binned_gaussian.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <set>

namespace wirespeed::sim {

namespace {

/// The undershoot that wraps round stands for that of the charge before the frame.
/// \param decays  the length of the waveform over the time constant
void pass_capacitor(std::span<Complex> spectrum, double decays)
{
    auto const corner = static_cast<float>(decays / (2 * std::numbers::pi)); // in bins
    for (std::size_t bin = 0; bin < spectrum.size(); ++bin) {
        auto const frequency = static_cast<float>(bin);
        spectrum[bin] *= Complex(frequency, corner) * (frequency / (frequency * frequency + corner * corner));
    }
}

/// Gives a spectrum the shape 1 / (1 + (bin / corner)^2), with random phases and the same power.
void reshape_noise(std::span<Complex> spectrum, double corner, Random& random)
{
    auto const power = [&] {
        return std::transform_reduce(spectrum.begin(), spectrum.end(), 1e-300, std::plus(),
                                     [](std::complex<double> each) { return std::norm(each); });
    };
    double const before = power();
    for (int bin = 0; Complex & value : spectrum) {
        double const size = std::sqrt(random.exponential(1)) / (1 + square(bin++ / corner));
        value = Complex(std::polar(size, random.angle()));
    }
    std::ranges::for_each(
        spectrum, [scale = static_cast<float>(std::sqrt(before / power()))](Complex& value) { value *= scale; });
}

} // namespace

Simulator::Simulator(Detector const& detector, int anode_ident, Readout const& readout)
    : anode_(detector.anode(anode_ident)), readout_(readout), settings_(simulation_of(detector, anode_ident)),
      electronics_(detector.description().anode(anode_ident).electronics), field_(detector.field_response(anode_ident)),
      volumes_(volumes_of(detector, anode_)), recording_(readout.is_resampled ? electronics_.recording : TickRatio()),
      lead_ticks_(readout.sees_earlier_charge
                      ? round_up(Induction::response_ticks(field_, electronics_), recording_.processed)
                      : 0),
      // What wraps round lands in the lead, which is dropped; without a lead, it needs room of its own.
      length_(2 * recording_.processed *
              smooth_length(
                  divide_up(readout.ticks + std::max(lead_ticks_, Induction::response_ticks(field_, electronics_)),
                            2 * recording_.processed))),
      fft_(length_ / recording_.processed * recording_.recorded), bad_channels_(detector.description().bad_channels),
      calibration_(detector.description().calibration),
      info_{.time_ns = readout.start_time, .tick_ns = electronics_.tick, .channels = anode_.channels()}
{
    for (int plane = 0; plane < plane_count; ++plane) {
        if (double const baseline = settings_.baselines[plane];
            baseline < electronics_.adc_low || baseline > electronics_.adc_high) {
            refuse("simulation.baselines_v has {} V, which is outside electronics.adc_low_v to adc_high_v",
                   baseline / units::volt);
        }
        inductions_.emplace_back(anode_, plane, field_, electronics_, length_);
        noises_.emplace_back(detector, anode_, plane, settings_, length_);
    }
    for (std::vector<int> const& group : noise_groups(detector, anode_ident)) {
        for (int plane = 0; PlaneRows const& rows : anode_.planes) {
            std::vector<int> own;
            for (int const row : group) {
                if (row >= rows.first_row && row < rows.first_row + rows.rows()) {
                    own.push_back(row - rows.first_row);
                }
            }
            if (!own.empty()) {
                groups_[plane].push_back(std::move(own));
            }
            ++plane;
        }
    }
    std::ranges::sort(info_.channels);
    for (int const channel : anode_.channels()) {
        frame_rows_.push_back(
            static_cast<int>(std::ranges::lower_bound(info_.channels, channel) - info_.channels.begin()));
    }
}

FrameInfo Simulator::adc_info() const
{
    FrameInfo recorded = info_;
    recorded.tick_ns = info_.tick_ns * recording_.processed / recording_.recorded;
    return recorded;
}

Simulator::Health Simulator::health_of(int channel, Conditions const& conditions) const
{
    if (conditions.dead_fraction + conditions.noisy_fraction == 0 || bad_channels_.contains(channel)) {
        return bad_channels_.contains(channel) ? Health::dead : Health::sound;
    }
    double const drawn = Random(conditions.seed, {conditions.event, channel, -2}).uniform();
    return drawn < conditions.dead_fraction
               ? Health::dead
               : (drawn < conditions.dead_fraction + conditions.noisy_fraction ? Health::noisy : Health::sound);
}

std::vector<ChannelMask> Simulator::faults(Conditions const& conditions) const
{
    std::vector<ChannelMask> masks = {{"dead"}, {"noisy"}};
    for (int const channel : info_.channels) {
        if (Health const health = health_of(channel, conditions); health != Health::sound) {
            masks[health == Health::dead ? 0 : 1].spans.push_back({channel, 0, readout_.ticks});
        }
    }
    std::erase_if(masks, [](ChannelMask const& mask) { return mask.spans.empty(); });
    return masks;
}

void Simulator::add_coherent_noise(int plane, Conditions const& conditions, MatrixView<Complex> spectra,
                                   Threads& threads) const
{
    auto const size = static_cast<int>(conditions.faults.coherent_group);
    std::vector<std::vector<int>> const groups =
        size > 0 ? rows_by_board(anode_.planes[plane], {size, 0}) : groups_[plane];
    threads.for_each(static_cast<int>(groups.size()), [&](int group, int /*slot*/) {
        std::vector<int> const& rows = groups[group];
        Random random(conditions.seed, {conditions.event, anode_.planes[plane].channels[rows.front()], -3});
        std::vector<Complex> common(spectra.columns());
        noises_[plane].add(rows.front(), static_cast<float>(conditions.coherent_scale), random, common);
        if (double const corner = conditions.faults.coherent_corner_mhz * units::megahertz; corner > 0) {
            reshape_noise(common, corner * length_ * electronics_.tick, random);
        }
        for (int const row : rows) {
            auto const coupling = static_cast<float>(random.uniform(0.8, 1.2));
            std::ranges::transform(spectra[row], common, spectra[row].begin(),
                                   [=](Complex own, Complex shared) { return own + coupling * shared; });
        }
    });
}

// Each channel's noise comes in at its amplifier, and so is shaped as its signal is.
void Simulator::pass_electronics(int plane, Conditions const& conditions, MatrixView<Complex> spectra,
                                 Threads& threads) const
{
    threads.for_each(spectra.rows(), [&](int row, int /*slot*/) {
        constexpr double noisy_factor = 10;
        int const channel = anode_.planes[plane].channels[row];
        Health const health = health_of(channel, conditions);
        Random random(conditions.seed, {conditions.event, channel});
        Random flaws(conditions.seed, {conditions.event, channel, -4});
        double const warmth = flaws.chance(conditions.faults.warm_fraction) ? flaws.log_uniform(1.3, 4) : 1;
        noises_[plane].add(
            row, static_cast<float>(conditions.noise_scale * (health == Health::noisy ? noisy_factor : warmth)), random,
            spectra[row]);
        auto const gain =
            static_cast<float>(health == Health::dead ? 0 : 1 + conditions.faults.gain_spread * flaws.normal());
        auto const own = calibration_.find(channel);
        for (int bin = 0; Complex & value : spectra[row]) {
            value *= gain;
            if (own != calibration_.end()) {
                value *= Complex(electronics_.relative_transfer(own->second, bin++ / (length_ * electronics_.tick)));
            }
        }
    });
}

Matrix<std::int16_t> Simulator::digitise(std::span<Cloud const> clouds, Conditions const& conditions,
                                         Threads& threads) const
{
    double const tick = electronics_.tick * (1 + settings_.slip_ticks / readout_.ticks);
    Window const window{readout_.start_time - lead_ticks_ * tick, tick, lead_ticks_ + readout_.ticks};
    Matrix<std::int16_t> adc(
        anode_.rows(), static_cast<int>(std::int64_t{readout_.ticks} * recording_.recorded / recording_.processed));
    for (int plane = 0; plane < plane_count; ++plane) {
        Matrix<Complex> spectra = inductions_[plane].spectra(clouds, window, settings_.drift_speed, threads);
        for (double const time : settings_.rc_times[plane]) {
            threads.for_each(spectra.rows(),
                             [&](int row, int /*slot*/) { pass_capacitor(spectra[row], length_ * tick / time); });
        }
        if (conditions.coherent_scale > 0) {
            add_coherent_noise(plane, conditions, spectra.view(), threads);
        }
        pass_electronics(plane, conditions, spectra.view(), threads);
        auto const disturbances = disturbances_of(plane, conditions, adc.columns());
        threads.for_each(spectra.rows(), [&](int row, int /*slot*/) {
            int const frame_row = frame_rows_[anode_.planes[plane].first_row + row];
            Random random(conditions.seed, {conditions.event, info_.channels[frame_row], -6});
            std::vector<float> counts = waveform(spectra[row], settings_.baselines[plane], adc.columns());
            if (health_of(info_.channels[frame_row], conditions) != Health::dead) {
                add_analogue_faults(conditions.faults, disturbances[row], noises_[plane].rms(row) * counts_per_volt(),
                                    random, counts);
            }
            std::ranges::transform(counts, adc[frame_row].begin(), [&](float value) {
                return static_cast<std::int16_t>(std::clamp(value, 0.F, static_cast<float>(full_scale())));
            });
            add_digital_faults(conditions.faults, full_scale(), random, adc[frame_row]);
        });
    }
    return adc;
}

std::vector<std::vector<Disturbance>> Simulator::disturbances_of(int plane, Conditions const& conditions,
                                                                 int ticks) const
{
    PlaneRows const& rows = anode_.planes[plane];
    Random random(conditions.seed, {conditions.event, rows.channels[0], -5});
    auto all =
        draw_disturbances(conditions.faults, groups_[plane], rows.rows(), ticks, plane + 1 < plane_count, random);
    if (plane == 0) { // it lies next to the shield, and each row's capacitance to that goes with its length
        std::vector<double> couplings = anode_.conductor_lengths(plane);
        auto const longest = static_cast<int>(std::ranges::max_element(couplings) - couplings.begin());
        double const scale = noises_[plane].rms(longest) / couplings[longest];
        for (int row = 0; double& coupling : couplings) {
            coupling *= scale / std::max(noises_[plane].rms(row++), 1e-30);
        }
        add_shield_pulses(conditions.faults, couplings, ticks, random, all);
    }
    return all;
}

double Simulator::counts_per_volt() const
{
    return full_scale() / (electronics_.adc_high - electronics_.adc_low);
}

// A digitiser with a longer tick has fewer samples in the same time, and the same frequencies.
std::vector<float> Simulator::waveform(std::span<Complex const> voltage, double baseline, int ticks) const
{
    auto const pedestal = static_cast<float>((baseline - electronics_.adc_low) * counts_per_volt());
    auto const scale = static_cast<float>(counts_per_volt() / length_);
    Buffer const spectrum = Buffer::copy_of(std::as_bytes(voltage));
    Buffer const whole(sizeof(float) * fft_.length());
    fft_.inverse(spectrum.as<Complex>(), whole.as<float>());
    std::span const kept(whole.as<float>() + lead_ticks_ / recording_.processed * std::size_t(recording_.recorded),
                         ticks);
    std::vector<float> counts(ticks);
    std::ranges::transform(kept, counts.begin(), [&](float value) { return pedestal + scale * value; });
    return counts;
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

SimulationSettings const& simulation_of(Detector const& detector, int anode_ident)
{
    std::optional<SimulationSettings> const& settings = detector.description().anode(anode_ident).simulation;
    if (!settings) {
        refuse("the detector {} cannot be simulated: its description has no \"simulation\"",
               detector.description().name);
    }
    return *settings;
}

std::vector<Volume> volumes_of(Detector const& detector, Anode const& anode)
{
    std::vector<Volume> volumes;
    std::set<std::optional<int>> faces;
    for (DriftVolume const& bounds : simulation_of(detector, anode.ident()).volumes) {
        if (bounds.anode == anode.ident()) {
            if (!faces.insert(bounds.face).second || (faces.size() > 1 && faces.contains(std::nullopt))) {
                refuse("simulation.volumes has two volumes in front of one face of anode {}", anode.ident());
            }
            volumes.emplace_back(anode, bounds);
        }
    }
    return volumes;
}

} // namespace wirespeed::sim
