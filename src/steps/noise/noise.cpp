#include "steps/noise/noise.hpp"

#include "runtime/gpu/recorder.hpp"
#include "runtime/mask.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/noise/arguments.hpp"
#include "steps/threshold/threshold.hpp"

#include <span>

namespace wirespeed::steps {

Step::Arrays MeasureNoise::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.reads = {spectra(plane_), unquiet_in(plane_, shape)}});
}

void MeasureNoise::run(cpu::Frame& frame) const
{
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<MaskWord> const unquiet = frame[unquiet_in(plane_, frame.shape())];
    FilteredRows const filtered(frame, plane_);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        std::span const samples(filtered.waveform(row, wiener_[0], scratch), frame.shape().ticks);
        for (int slice = 0; slice < frame.shape().slices; ++slice) {
            samples[slice] = samples[slice * ticks_per_slice];
        }
        masks.reports()[row].rms = noise_of(samples.first(frame.shape().slices), skipped_in(unquiet, masks, row),
                                            NoiseEstimator::median, scratch)
                                       .sigma;
    });
}

void MeasureNoise::record(gpu::Recorder& gpu) const
{
    gpu::Pitched const waveforms = wiener_.waveform_scratch(gpu);
    wiener_.write_waveforms(gpu, 0, waveforms);
    gpu.launch(gpu::measure_rms, {plane_.rows},
               {.waveforms = waveforms,
                .samples = gpu.scratch<float>(plane_.rows, gpu.shape().slices),
                .masks = plane_masks(gpu, plane_),
                .unquiet = gpu[unquiet_in(plane_, gpu.shape())]});
}

} // namespace wirespeed::steps
