#include "steps/screen/screen.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/mask/mask.hpp"
#include "steps/screen/arguments.hpp"

namespace wirespeed::steps {

Array<float> quietest(PlanePlan const& plane)
{
    return {"quietest", plane.index, 1, plane.rows};
}

Step::Arrays Screen::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.writes = {centred(plane_, shape), quietest(plane_)}});
}

void Screen::record(gpu::Recorder& gpu) const
{
    gpu::ScreeningPass const pass{.plane = centred_rows(gpu, plane_),
                                  .quietest = gpu[quietest(plane_)].start,
                                  .loudest = gpu.scratch<float>(1, plane_.rows).start,
                                  .segments = gpu.scratch<int>(1, plane_.rows).start,
                                  .dead_below = screening_.value_or(Screening()).dead_below,
                                  .noisy_above = screening_.value_or(Screening()).noisy_above};
    gpu.launch(gpu::measure_roughness, {plane_.rows}, pass);
    if (screening_) {
        gpu.launch(gpu::screen_rows, {1}, pass);
        gpu.launch(gpu::silence_rows, {plane_.rows}, pass.plane);
    }
}

} // namespace wirespeed::steps
