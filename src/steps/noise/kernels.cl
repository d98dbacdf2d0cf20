#pragma once

#include "steps/noise/arguments.hpp"
#include "steps/threshold/kernels.cl"

namespace wirespeed::gpu {

/// A block for each row.
KERNEL(measure_rms)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    GLOBAL float* const samples = ROW(float, arena, args.samples, BLOCK_X);
    for (int slice = THREAD; slice < args.samples.columns; slice += block_size) {
        samples[slice] = ROW(float, arena, args.waveforms, BLOCK_X)[slice * ticks_per_slice];
    }
    BARRIER();
    RowNoise const noise = median_noise(&reduction, &histogram, samples, args.samples.columns,
                                        skipped_in(arena, args.unquiet, args.masks));
    if (THREAD == 0) {
        report_of(arena, args.masks, BLOCK_X)->rms = noise.sigma;
    }
}

} // namespace wirespeed::gpu
