#pragma once

#include "runtime/rules.hpp"

/// The rules of a network's layers.
namespace wirespeed::rules {

/// Where a pixel of an enlarged line reads the original: (1 - weight) * [low] + weight * [high].
struct Tap {
    int low;
    int high;
    float weight;
};

/// \param shrinkage  `original` over the enlarged line's pixels
WIRESPEED_RULE int nearest_pixel(int pixel, int original, float shrinkage)
{
    return clamped((int)((float)pixel * shrinkage), 0, original - 1);
}

WIRESPEED_RULE Tap linear_tap(int pixel, int original, int enlarged, bool corners_aligned)
{
    float const corner_step = enlarged > 1 ? (float)(original - 1) / (float)(enlarged - 1) : 0.F;
    float const centred = ((float)pixel + 0.5F) * ((float)original / (float)enlarged) - 0.5F;
    float const position = corners_aligned ? (float)pixel * corner_step : (centred > 0.F ? centred : 0.F);
    int const low = clamped((int)position, 0, original - 1);
    Tap const tap = {low, clamped(low + 1, 0, original - 1), position - (float)low};
    return tap;
}

/// An Activation with these members.
WIRESPEED_RULE float activated(float value, float low, float high, float slope, float offset, bool gates)
{
    float const line = slope * value + offset;
    float const floored = line < low ? low : line;
    float const limited = floored > high ? high : floored;
    return gates ? value * limited : limited;
}

} // namespace wirespeed::rules
