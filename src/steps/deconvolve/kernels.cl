#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/deconvolve/arguments.hpp"

namespace wirespeed::gpu {

KERNEL(divide_by_response)
{
    int const bin = COLUMN;
    if (bin < args.spectrum.columns) {
        GLOBAL float2* const row = ROW(float2, arena, args.spectrum, BLOCK_X);
        row[bin] = times(row[bin], ROW(float2, other, args.factors, min(BLOCK_X, args.spectrum.rows - BLOCK_X))[bin]);
    }
}

} // namespace wirespeed::gpu
