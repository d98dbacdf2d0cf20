#include "steps/screen/screen.hpp"

#include "runtime/gpu/recorder.hpp"

namespace wirespeed::steps {

gpu::ScreeningPass ScreeningStep::pass(gpu::Recorder const& gpu) const
{
    Screening const screening = rows_->anode->preset.screening.value();
    return {.rows = surveyed(gpu),
            .full_scale = full_scale(),
            .dead_below = screening.dead_below,
            .noisy_above = screening.noisy_above,
            .knows_noise = static_cast<int>(!rows_->anode->expected_noise.empty()),
            .slices = gpu.shape().slices,
            .slices_per_period = rows_->ratio.processed,
            .ticks_per_period = rows_->ratio.recorded * ticks_per_slice};
}

void ScreenSegments::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::screen_segments, gpu.small_blocks(gpu.shape().rows), pass(gpu));
}

void MaskFaults::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::mask_faults, gpu.small_blocks(gpu.shape().rows), pass(gpu));
}

void ScreenRows::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::screen_rows, gpu.small_blocks(gpu.shape().rows), pass(gpu));
}

} // namespace wirespeed::steps
