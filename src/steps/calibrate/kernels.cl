#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/calibrate/arguments.hpp"

namespace wirespeed::gpu {

KERNEL(calibrate_rows)
{
    int const bin = COLUMN;
    if (bin < args.spectra.columns) {
        RowCalibration const row = AT(RowCalibration, other, args.rows)[BLOCK_X];
        Phasor const factor = correction_at(row, bin);
        GLOBAL float2* const spectrum = ROW(float2, arena, args.spectra, row.padded_row);
        spectrum[bin] = times(spectrum[bin], pair_of(factor.real, factor.imaginary));
    }
}

} // namespace wirespeed::gpu
