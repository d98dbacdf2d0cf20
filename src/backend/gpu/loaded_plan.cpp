#include "backend/gpu/loaded_plan.hpp"

#include "backend/gpu/tables.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::gpu {

LoadedPlan::LoadedPlan(Driver& driver, std::shared_ptr<Plan const> plan) : driver_(driver), plan_(std::move(plan))
{
    Tables tables;
    PerPlane<std::vector<int>> padded_rows;
    for (int index = 0; index < plane_count; ++index) {
        PlanePlan const& source = plan_->planes[index];
        Plane& plane = planes_[index];
        for (GroupPlan const& group : source.groups) {
            plane.kernels.push_back(tables.add(group.kernel.flat()));
            for (int row = 0; row < group.group.rows; ++row) {
                padded_rows[index].push_back(group.first_padded_row + row);
            }
        }
        plane.padded_rows = tables.add(padded_rows[index]);
        for (auto const& [name, spectrum] : source.filters) {
            plane.filters[name] = tables.add(spectrum);
        }
        for (Slicing const& slicing : source.slicings) {
            plane.slicings.push_back(tables.add(slicing.spectrum));
        }
        if (BoardTable const& boards = plan_->anode->boards[index]; boards.rows.rows() > 0) {
            plane.board_rows = tables.add(boards.rows.flat());
            plane.board_of_row = tables.add(boards.board_of_row);
            plane.sorting = tables.add(boards.sorting);
        }
        if (source.needs_coincidence()) {
            CellTable const& cells = plan_->anode->cells[(index + 2) % plane_count];
            plane.cell_starts = tables.add(cells.starts);
            plane.cell_partners = tables.add(cells.partners);
        }
    }
    tables_ = tables.upload(driver);
}

LoadedPlan::Transforms LoadedPlan::transforms(int plane, int slices) const
{
    PlanePlan const& source = plan_->planes[plane];
    Transforms result;
    auto const fft = [&](FftShape::Kind kind, int length, int batch, FftShape::Layout input, FftShape::Layout output) {
        FftShape const shape{kind, length, batch, input, output};
        auto found = ffts_.get(shape, [&] { return driver_.new_fft(shape); });
        result.work_size = std::max(result.work_size, found->work_size());
        return found;
    };
    auto const has = [&](Rebin rebin) { return std::ranges::count(source.slicings, rebin, &Slicing::rebin) > 0; };
    FftShape::Layout const waveforms{1, waveform_pitch()};
    FftShape::Layout const spectra{1, spectrum_pitch()};
    FftShape::Layout const columns{spectrum_pitch(), 1};
    FftShape::Layout const kept_columns{kept_pitch(), 1};
    FftShape::Layout const sliced{1, slice_pitch()};

    result.forward = fft(FftShape::real_forward, plan_->recorded_length, source.padded_rows, waveforms, spectra);
    for (GroupPlan const& group : source.groups) {
        result.across.push_back(fft(FftShape::forward, group.padded_rows, plan_->bins, columns, kept_columns));
        result.back_across.push_back(
            fft(FftShape::inverse, group.padded_rows, plan_->bins, kept_columns, kept_columns));
    }
    result.inverse = fft(FftShape::real_inverse, plan_->length, source.rows, spectra, waveforms);
    if (has(Rebin::mean)) {
        result.folded_inverse = fft(FftShape::real_inverse, slice_count(plan_->length), source.rows, spectra, sliced);
    }
    if (has(Rebin::spectral)) {
        result.cropped_forward = fft(FftShape::real_forward, ticks_per_slice * slices, source.rows, waveforms, spectra);
        result.cropped_inverse = fft(FftShape::real_inverse, slices, source.rows, spectra, sliced);
    }
    return result;
}

} // namespace wirespeed::gpu
