#include "steps/calibrate/calibrate.hpp"

#include "core/simd.hpp"
#include "runtime/cpu/frame.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/calibrate/arguments.hpp"

#include <span>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED void calibrate_row(rules::RowCalibration row, std::span<Complex> spectrum)
{
    for (int bin = 0; bin < std::ssize(spectrum); ++bin) {
        rules::Phasor const factor = rules::correction_at(row, bin);
        spectrum[bin] = times(spectrum[bin], {factor.real, factor.imaginary});
    }
}

} // namespace

Calibrate::Calibrate(PlanePlan const& plane) : PlaneStep("calibrate", plane)
{
    auto const in_lengths = [&](double time) { return static_cast<float>(time / (plane.length * plane.anode->tick)); };
    double const usual = plane.anode->electronics.shaping;
    for (auto const& [row, own] : plane.anode->calibration) {
        if (row >= plane.first_row && row < plane.first_row + plane.rows) {
            rows_.push_back({plane.padded_row_of[row - plane.first_row], static_cast<float>(own.gain),
                             in_lengths(own.shaping > 0 ? own.shaping : usual), in_lengths(usual),
                             in_lengths(own.delay)});
        }
    }
}

void Calibrate::run(cpu::Frame& frame) const
{
    cpu::Rows<Complex> const rows = frame[spectra(plane_)];
    frame.for_each(static_cast<int>(rows_.size()), [&](int index, cpu::Scratch& /*scratch*/) {
        calibrate_row(rows_[index], rows[rows_[index].padded_row]);
    });
}

void Calibrate::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::calibrate_rows, gpu.over(static_cast<int>(rows_.size()), plane_.bins),
               {gpu[spectra(plane_)], gpu.table(rows_)});
}

} // namespace wirespeed::steps
