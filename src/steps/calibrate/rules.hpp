#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// How one row differs from the detector's electronics. Times count lengths of the transform.
struct RowCalibration {
    int padded_row;
    float gain;
    float shaping;
    float usual_shaping;
    float delay;
};

struct Phasor {
    float real;
    float imaginary;
};

WIRESPEED_RULE Phasor product_of(Phasor a, Phasor b)
{
    Phasor const product = {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
    return product;
}

/// What the shaper divides a frequency by: a factor for its real pole, and one for each of its two pairs of poles.
/// \param angle  radians in a shaping time
WIRESPEED_RULE Phasor shaper_denominator(float angle)
{
    Phasor const single = {2.94809F, angle};
    Phasor const first = {2.82833F * 2.82833F + 1.19361F * 1.19361F - angle * angle, 2.F * 2.82833F * angle};
    Phasor const second = {2.40318F * 2.40318F + 2.592805F * 2.592805F - angle * angle, 2.F * 2.40318F * angle};
    return product_of(single, product_of(first, second));
}

/// What a bin of the row's spectrum is multiplied by, to be as the detector's electronics would have given it.
WIRESPEED_RULE Phasor correction_at(RowCalibration row, int bin)
{
    float const angle = 6.2831853F * (float)bin;
    Phasor const usual = shaper_denominator(angle * row.usual_shaping);
    float const scale =
        row.usual_shaping / (row.shaping * row.gain * (usual.real * usual.real + usual.imaginary * usual.imaginary));
    Phasor const over_usual = {scale * usual.real, -scale * usual.imaginary};
    Phasor const earlier = {cosine_of(row.delay * (float)bin), sine_of(row.delay * (float)bin)};
    return product_of(product_of(shaper_denominator(angle * row.shaping), over_usual), earlier);
}

} // namespace wirespeed::rules
