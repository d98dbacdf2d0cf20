#pragma once

#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

enum {
    floor_bins = 32,  ///< whose typical power is taken together
    lowest_line = 6,  ///< bin; a slower wave is left to the baseline
    peak_reach = 3,   ///< bins within which a line's peak must be the highest
    most_lines = 24,  ///< that are taken from one row
    line_rounds = 3,  ///< in which a fit is refined
    power_shift = 13, ///< of a power's bits, so that they can be summed
};

/// What the search sees of a cell: nothing, if it is masked or has signal.
WIRESPEED_RULE float searched_cell(float cell, float sigma)
{
    return magnitude(cell) < 3.F * sigma ? cell : 0.F;
}

/// The mean power of noise near a bin. It is the greatest of three blocks', since a steep spectrum has no line.
/// \param floors  the geometric mean of each block's powers
WIRESPEED_RULE float floor_at(WIRESPEED_LOCAL float const* floors, int blocks, int bin)
{
    int const block = clamped(bin / floor_bins, 0, blocks - 1);
    return greater(floors[block],
                   greater(floors[clamped(block - 1, 0, blocks)], floors[clamped(block + 1, 0, blocks - 1)])) /
           0.56F;
}

/// \param spectrum  the real and imaginary part of each bin
WIRESPEED_RULE float power_at(WIRESPEED_GLOBAL float const* spectrum, int bin)
{
    int const real = 2 * bin;
    return spectrum[real] * spectrum[real] + spectrum[real + 1] * spectrum[real + 1];
}

WIRESPEED_RULE bool is_peak(WIRESPEED_GLOBAL float const* spectrum, int bins, int bin, float least_power)
{
    float const power = power_at(spectrum, bin);
    bool is_highest = bin >= lowest_line && bin + peak_reach < bins && power > least_power;
    for (int distance = 1; is_highest && distance <= peak_reach; ++distance) {
        is_highest = power > power_at(spectrum, bin - distance) && power >= power_at(spectrum, bin + distance);
    }
    return is_highest;
}

/// A wave, whose time counts from the middle of the row.
struct Line {
    float frequency; ///< cycles per tick
    float cosine;    ///< ADC counts
    float sine;
    float clip; ///< a sample that is further from it has signal
};

/// The cells cannot tell a frequency from three higher ones.
/// \param length  of their transform;  alias  from 0 to 3
WIRESPEED_RULE Line first_guess(WIRESPEED_GLOBAL float const* spectrum, int length, int bin, int alias, float sigma)
{
    float const own = root(power_at(spectrum, bin));
    float const below = root(power_at(spectrum, bin - 1));
    float const above = root(power_at(spectrum, bin + 1));
    float const folded =
        ((float)bin + (above > below ? above / (own + above) : -below / (own + below))) / (float)(4 * length);
    int const quarters = (alias + 1) / 2;
    Line const line = {0.25F * (float)quarters + (alias % 2 == 0 ? folded : -folded), 0.F, 0.F, 3.5F * sigma};
    return line;
}

WIRESPEED_RULE float line_at(Line line, float time)
{
    return line.cosine * cosine_of(line.frequency * time) + line.sine * sine_of(line.frequency * time);
}

/// What one sample adds to a step of the fit.
struct LineSums {
    float count;
    float times;
    float time_squares;
    float cosines; ///< these three are of the residual times the wave's derivatives
    float sines;
    float phases;
};

/// \param sample  `unknown()` if it is masked
WIRESPEED_RULE LineSums line_terms(Line line, float sample, float time)
{
    float const cosine = cosine_of(line.frequency * time);
    float const sine = sine_of(line.frequency * time);
    float const residual = sample - (line.cosine * cosine + line.sine * sine);
    float const weight = magnitude(residual) < line.clip ? 1.F : 0.F;
    float const left = weight * residual;
    LineSums const terms = {weight,        weight * time, weight * time * time,
                            left * cosine, left * sine,   left * time * (line.sine * cosine - line.cosine * sine)};
    return terms;
}

/// One step of Gauss and Newton. The frequency turns about the middle of the samples that count.
WIRESPEED_RULE Line refined(Line line, LineSums sums, int ticks)
{
    float const count = greater(sums.count, 1.F);
    float const centre = sums.times / count;
    float const stiffness =
        3.14159265F * (line.cosine * line.cosine + line.sine * line.sine) * (sums.time_squares - centre * sums.times);
    float const pull = sums.phases - centre * (line.sine * sums.cosines - line.cosine * sums.sines);
    float const change =
        stiffness > 0.F ? lesser(greater(pull / stiffness, -0.4F / (float)ticks), 0.4F / (float)ticks) : 0.F;
    float const cosine = line.cosine + 2.F * sums.cosines / count;
    float const sine = line.sine + 2.F * sums.sines / count;
    float const back = change * centre;
    Line const next = {line.frequency + change, cosine * cosine_of(back) - sine * sine_of(back),
                       cosine * sine_of(back) + sine * cosine_of(back), line.clip};
    return next;
}

WIRESPEED_RULE float line_power(Line line)
{
    return line.cosine * line.cosine + line.sine * line.sine;
}

/// Whether a line is strong enough to be what the search saw, so that no other alias need be tried.
WIRESPEED_RULE bool explains(Line line, float peak_power, int cells)
{
    return line_power(line) * (float)cells * (float)cells > 2.F * peak_power;
}

} // namespace wirespeed::rules
