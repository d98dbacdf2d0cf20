#include "sim/faults.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace wirespeed::sim {
namespace {

constexpr double turn = 2 * std::numbers::pi;

double either_sign(Random& random, double size)
{
    return random.chance(0.5) ? size : -size;
}

/// Adds `value(ticks since the first)`.
void add_shape(std::span<float> counts, double first, double end, auto const& value)
{
    for (auto tick = static_cast<std::ptrdiff_t>(std::max(std::ceil(first), 0.0));
         tick < std::ssize(counts) && static_cast<double>(tick) < end; ++tick) {
        counts[tick] += static_cast<float>(value(static_cast<double>(tick) - first));
    }
}

/// White noise through two low-pass stages.
/// \param corner  cycles per tick
void add_coloured_noise(std::span<float> counts, double rms, double corner, Random& random)
{
    double const keep = std::exp(-turn * corner);
    double const scale = rms * std::sqrt(std::pow(1 - keep * keep, 3) / (1 + keep * keep));
    double first = 0;
    double second = 0;
    for (auto tick = static_cast<std::ptrdiff_t>(-1 / corner); tick < std::ssize(counts); ++tick) {
        first = keep * first + random.normal();
        second = keep * second + first;
        if (tick >= 0) {
            counts[tick] += static_cast<float>(scale * second);
        }
    }
}

/// Of any length from a few dozen ticks to the whole row.
template <class T>
std::span<T> any_stretch(std::span<T> row, Random& random)
{
    auto const size = static_cast<double>(row.size());
    double const length = random.log_uniform(30, 2 * std::max(size, 30.0));
    double const first = random.uniform(-length / 2, size);
    auto const index = [&](double tick) { return static_cast<std::size_t>(std::clamp(tick, 0.0, size)); };
    return row.subspan(index(first), index(first + length) - index(first));
}

double shape_of(Disturbance const& pulse, double time)
{
    double const along = time / pulse.ticks;
    switch (pulse.shape) {
    case Disturbance::Shape::dip:
        return -std::min(1.0, 8 * std::min(along, 1 - along));
    case Disturbance::Shape::ringing:
        return std::sin(3 * turn * along) * 20 * along * std::exp(-7 * along);
    case Disturbance::Shape::one_sided:
        break;
    }
    return square(std::sin(turn * along / 2));
}

} // namespace

std::span<FaultOption const> fault_options()
{
    static constexpr std::array<FaultOption, 18> options = {{
        {"warm-fraction", &Faults::warm_fraction, 1, "This share of the channels has up to four times the noise"},
        {"slow-noise-fraction", &Faults::slow_noise_fraction, 1, "This share has more noise at low frequencies"},
        {"burst-fraction", &Faults::burst_fraction, 1, "This share is noisy for a while"},
        {"line-fraction", &Faults::line_fraction, 1, "This share picks up one to three steady waves"},
        {"slope-fraction", &Faults::slope_fraction, 1, "This share has a sloping baseline"},
        {"tail-fraction", &Faults::tail_fraction, 1, "This share starts with the tail of an earlier pulse"},
        {"step-fraction", &Faults::step_fraction, 1, "This share has a step in its baseline"},
        {"wild-fraction", &Faults::wild_fraction, 1, "This share has single samples with a wrong bit"},
        {"sticky-fraction", &Faults::sticky_fraction, 1, "This share favours codes whose low six bits are all alike"},
        {"garbled-fraction", &Faults::garbled_fraction, 1, "This share gives random codes for a while"},
        {"stuck-fraction", &Faults::stuck_fraction, 1, "This share stays on one code for a while"},
        {"dip-fraction", &Faults::dip_fraction, 1, "This share of the half boards sinks below its baseline once"},
        {"group-burst-fraction", &Faults::group_burst_fraction, 1, "This share of the boards rings once"},
        {"one-sided-fraction", &Faults::one_sided_fraction, 1,
         "On this share of the induction channels, a one-sided pulse starts"},
        {"gain-spread", &Faults::gain_spread, 0.5, "The RMS of the channels' relative errors in gain"},
        {"coherent-corner-mhz", &Faults::coherent_corner_mhz, 10,
         "Coherent noise lies below this; 0 for a channel's own spectrum"},
        {"coherent-group", &Faults::coherent_group, 10000,
         "So many consecutive channels share it; 0 for the description's groups"},
        {"shield-pulses", &Faults::shield_pulses, 1000, "So many negative pulses reach all of U at once, on average"},
    }};
    return options;
}

std::vector<std::vector<Disturbance>> draw_disturbances(Faults const& faults, std::span<std::vector<int> const> groups,
                                                        int rows, int ticks, bool is_induction, Random& random)
{
    std::vector<std::vector<Disturbance>> all(rows);
    auto const spread = [&](std::span<int const> members, Disturbance pulse) {
        for (double const height = pulse.height; int const row : members) {
            pulse.height = height * random.uniform(0.85, 1.15);
            all[row].push_back(pulse);
        }
    };
    for (std::span<int const> const group : groups) {
        for (std::span<int const> const half : {group.first(group.size() / 2), group.subspan(group.size() / 2)}) {
            if (random.chance(faults.dip_fraction)) {
                spread(half, {Disturbance::Shape::dip, random.uniform(-50, ticks), random.log_uniform(40, 800),
                              random.log_uniform(1, 40)});
            }
        }
        if (random.chance(faults.group_burst_fraction)) {
            spread(group, {Disturbance::Shape::ringing, random.uniform(0, ticks), random.log_uniform(30, 400),
                           either_sign(random, random.log_uniform(1, 8))});
        }
    }
    for (int first = 0; is_induction && first < rows; ++first) {
        if (random.chance(faults.one_sided_fraction)) {
            Disturbance pulse{Disturbance::Shape::one_sided, random.uniform(0, ticks), random.log_uniform(8, 50),
                              either_sign(random, random.log_uniform(3, 30))};
            double const ticks_per_row = either_sign(random, random.log_uniform(1, 20));
            for (int row = first, end = std::min(first + 1 + random.poisson(2), rows); row < end;
                 ++row, pulse.tick += ticks_per_row) {
                spread(std::span(&row, 1), pulse);
            }
        }
    }
    return all;
}

void add_shield_pulses(Faults const& faults, std::span<double const> couplings, int ticks, Random& random,
                       std::span<std::vector<Disturbance>> rows)
{
    for (int count = faults.shield_pulses > 0 ? random.poisson(faults.shield_pulses) : 0; count > 0; --count) {
        auto const [tick, length, height] =
            std::array{random.uniform(0, ticks), random.log_uniform(8, 200), random.log_uniform(1, 15)};
        for (std::size_t row = 0; row < rows.size(); ++row) {
            rows[row].push_back({Disturbance::Shape::one_sided, tick, length, -height * couplings[row]});
        }
    }
}

void add_analogue_faults(Faults const& faults, std::span<Disturbance const> disturbances, double noise, Random& random,
                         std::span<float> counts)
{
    auto const ticks = static_cast<double>(counts.size());
    for (Disturbance const& pulse : disturbances) {
        add_shape(counts, pulse.tick, pulse.tick + pulse.ticks,
                  [&](double time) { return noise * pulse.height * shape_of(pulse, time); });
    }
    if (random.chance(faults.slow_noise_fraction)) {
        double const rms = noise * random.log_uniform(0.5, 15);
        add_coloured_noise(counts, rms, random.log_uniform(5e-4, 0.03), random);
    }
    if (random.chance(faults.burst_fraction)) {
        std::span const stretch = any_stretch(counts, random);
        double const rms = noise * random.log_uniform(1.5, 10);
        add_coloured_noise(stretch, rms, random.log_uniform(0.01, 0.3), random);
    }
    for (int lines = random.chance(faults.line_fraction) ? 1 + static_cast<int>(random.bits() % 3) : 0; lines > 0;
         --lines) {
        double const height = noise * random.log_uniform(0.2, 6);
        double const frequency = random.log_uniform(0.003, 0.4);
        double const phase = random.angle();
        add_shape(counts, 0, ticks, [=](double time) { return height * std::sin(turn * frequency * time + phase); });
    }
    if (random.chance(faults.slope_fraction)) {
        double const slope = either_sign(random, noise * random.log_uniform(0.5, 20)) / 6000;
        add_shape(counts, 0, ticks, [=](double time) { return slope * time; });
    }
    if (random.chance(faults.tail_fraction)) {
        double const height = either_sign(random, noise * random.log_uniform(1, 15));
        double const decay = random.log_uniform(400, 6000);
        add_shape(counts, 0, ticks, [=](double time) { return height * std::exp(-time / decay); });
    }
    if (random.chance(faults.step_fraction)) {
        double const height = either_sign(random, noise * random.log_uniform(1, 20));
        double const first = random.uniform(0, ticks);
        double const rise = random.log_uniform(0.1, 10);
        add_shape(counts, first, ticks, [=](double time) { return height * std::min(time / rise, 1.0); });
    }
}

void add_digital_faults(Faults const& faults, int full_scale, Random& random, std::span<std::int16_t> codes)
{
    auto const now_and_then = [&](double rate, auto const& change) {
        for (std::int16_t& code : codes) {
            code = static_cast<std::int16_t>(random.chance(rate) ? change(code) & full_scale : code);
        }
    };
    if (random.chance(faults.wild_fraction)) {
        now_and_then(random.log_uniform(2e-4, 1e-2),
                     [&](int code) { return code ^ (full_scale + 1) >> (1 + random.bits() % 9); });
    }
    if (random.chance(faults.sticky_fraction)) {
        now_and_then(random.log_uniform(3e-3, 0.3),
                     [&](int code) { return random.chance(0.5) ? code | 63 : code & ~63; });
    }
    if (random.chance(faults.garbled_fraction)) {
        std::ranges::generate(any_stretch(codes, random),
                              [&] { return static_cast<std::int16_t>(random.bits() & full_scale); });
    }
    if (std::span const stretch = random.chance(faults.stuck_fraction) ? any_stretch(codes, random) : codes.first(0);
        !stretch.empty()) {
        std::ranges::fill(stretch, std::array<int, 4>{stretch[0], stretch[0], 0, full_scale}[random.bits() % 4]);
    }
}

} // namespace wirespeed::sim
