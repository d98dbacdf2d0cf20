#include "steps/shield/shield.hpp"

#include "runtime/gpu/recorder.hpp"

#include <utility>

namespace wirespeed::steps {

RemoveShieldPulses::RemoveShieldPulses(std::shared_ptr<AnodeRows const> rows) : SurveyedStep("shield", std::move(rows))
{
}

void RemoveShieldPulses::record(gpu::Recorder& gpu) const
{
    int const ticks = gpu.shape().recorded_ticks;
    gpu::ShieldPass const pass{.rows = surveyed(gpu),
                               .shares = gpu.table(shares()),
                               .heights = gpu.scratch<float>(1, ticks),
                               .plane_rows = static_cast<int>(shares().size())};
    gpu.launch(gpu::measure_shield_pulses, gpu.over(1, ticks), pass);
    gpu.launch(gpu::subtract_shield_pulses, gpu.over(pass.plane_rows, ticks), pass);
}

} // namespace wirespeed::steps
