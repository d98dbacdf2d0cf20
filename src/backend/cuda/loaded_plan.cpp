#include "backend/cuda/loaded_plan.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::cuda {

LoadedPlan::LoadedPlan(std::shared_ptr<Plan const> plan) : plan_(std::move(plan))
{
    for (int index = 0; index < plane_count; ++index) {
        PlanePlan const& source = plan_->planes[index];
        Plane& plane = planes_[index];
        std::vector<int> padded_rows;
        for (GroupPlan const& group : source.groups) {
            plane.kernels.push_back(upload(std::as_bytes(group.kernel.flat())));
            for (int row = 0; row < group.group.rows; ++row) {
                padded_rows.push_back(group.first_padded_row + row);
            }
        }
        plane.padded_rows = upload(padded_rows);
        for (auto const& [name, spectrum] : source.filters) {
            plane.filters[name] = upload(spectrum);
        }
        for (Slicing const& slicing : source.slicings) {
            plane.slicings.push_back(upload(slicing.spectrum));
        }
        if (BoardTable const& boards = plan_->anode->boards[index]; boards.rows.rows() > 0) {
            plane.board_rows = upload(std::as_bytes(boards.rows.flat()));
            plane.board_of_row = upload(boards.board_of_row);
            plane.sorting = upload(boards.sorting);
        }
        if (source.needs_coincidence()) {
            CellTable const& cells = plan_->anode->cells[(index + 2) % plane_count];
            plane.cell_starts = upload(cells.starts);
            plane.cell_partners = upload(cells.partners);
        }
    }
}

LoadedPlan::Transforms LoadedPlan::transforms(int plane, int slices) const
{
    PlanePlan const& source = plan_->planes[plane];
    Transforms result;
    auto const fft = [&](cufftType type, int length, int batch, Fft::Layout input, Fft::Layout output) {
        auto found = ffts_.get({type, length, batch, input.stride, input.distance, output.distance},
                               [&] { return std::make_shared<Fft>(type, length, batch, input, output); });
        result.work_size = std::max(result.work_size, found->work_size());
        return found;
    };
    auto const has = [&](Rebin rebin) { return std::ranges::count(source.slicings, rebin, &Slicing::rebin) > 0; };
    Fft::Layout const waveforms{1, waveform_pitch()};
    Fft::Layout const spectra{1, spectrum_pitch()};
    Fft::Layout const columns{spectrum_pitch(), 1};
    Fft::Layout const kept_columns{kept_pitch(), 1};
    Fft::Layout const sliced{1, slice_pitch()};

    result.forward = fft(CUFFT_R2C, plan_->recorded_length, source.padded_rows, waveforms, spectra);
    for (GroupPlan const& group : source.groups) {
        result.across.push_back(fft(CUFFT_C2C, group.padded_rows, plan_->bins, columns, kept_columns));
        result.back_across.push_back(fft(CUFFT_C2C, group.padded_rows, plan_->bins, kept_columns, kept_columns));
    }
    result.inverse = fft(CUFFT_C2R, plan_->length, source.rows, spectra, waveforms);
    if (has(Rebin::mean)) {
        result.folded_inverse = fft(CUFFT_C2R, slice_count(plan_->length), source.rows, spectra, sliced);
    }
    if (has(Rebin::spectral)) {
        result.cropped_forward = fft(CUFFT_R2C, ticks_per_slice * slices, source.rows, waveforms, spectra);
        result.cropped_inverse = fft(CUFFT_C2R, slices, source.rows, spectra, sliced);
    }
    return result;
}

} // namespace wirespeed::cuda
