#include "steps/lines/lines.hpp"

#include "runtime/gpu/recorder.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::steps {

RemoveLines::RemoveLines(std::shared_ptr<AnodeRows const> rows)
    : SurveyedStep("lines", std::move(rows)),
      length_(2 *
              smooth_length(divide_up(std::min(rows_->length, rules::most_segments * int{rules::segment_ticks}), 8))),
      fft_(gpu::BlockFft::for_real(length_))
{
    constexpr float listed_above = 7; // noise passes that in one bin of a thousand
    LineRemoval const& removal = rows_->anode->preset.line_removal.value();
    thresholds_.resize(spectrum_bins(length_), removal.search_above);
    double const cell = 4 * rows_->anode->tick * rows_->ratio.processed / rows_->ratio.recorded;
    for (double const frequency : removal.listed) {
        double const middle = std::abs(std::remainder(frequency * cell, 1.0)) * length_;
        double const reach = std::max(units::megahertz / 1000 * cell * length_, 1.0);
        for (int bin = 0; bin < std::ssize(thresholds_); ++bin) {
            thresholds_[bin] =
                std::abs(bin - middle) <= reach ? std::min(listed_above, removal.search_above) : thresholds_[bin];
        }
    }
}

void RemoveLines::record(gpu::Recorder& gpu) const
{
    int const rows = gpu.shape().rows;
    int const bins = spectrum_bins(length_);
    gpu::LinePass const pass{.rows = surveyed(gpu),
                             .fft = fft_.place(gpu),
                             .spectra = gpu.scratch<Complex>(rows, bins, aligned_pitch<Complex>(bins)),
                             .peaks = gpu.scratch<MaskWord>(rows, word_count(bins)),
                             .thresholds = gpu.table(thresholds_)};
    gpu.launch(gpu::remove_lines, {rows, 1, 0, fft_.shared_bytes() + sizeof(float) * bins}, pass);
}

} // namespace wirespeed::steps
