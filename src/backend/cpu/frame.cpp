#include "backend/cpu/frame.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

template <class T>
Matrix<T> copy_of(MatrixView<T> view)
{
    Matrix<T> copy(view.rows(), view.columns());
    std::ranges::copy(view.flat(), copy.flat().begin());
    return copy;
}

} // namespace

Transforms::Transforms(Plan const& plan)
    : recorded(plan.recorded_length), ticks(plan.length), slices(slice_count(plan.length))
{
    for (PlanePlan const& plane : plan.planes) {
        for (GroupPlan const& group : plane.groups) {
            rows.try_emplace(group.padded_rows, group.padded_rows, column_block);
        }
    }
}

Frame::Frame(Plan const& plan, Transforms const& transforms, Network const* network, Threads& threads,
             FrameJob const& job, Memory& memory)
    : plan_(plan), transforms_(transforms), network_(network), threads_(threads), job_(job), memory_(memory),
      ticks_(plan.ticks_of(job.adc.ticks)), slice_count_(slice_count(ticks_))
{
    std::size_t const rows = plan.anode->rows;
    memory.centred.reserve(
        centred(static_cast<int>(std::ranges::max_element(plan.planes, {}, &PlanePlan::rows) - plan.planes.begin()))
            .flat()
            .size_bytes());
    memory.reports.resize(rows);
    memory.spectra.reserve(sizeof(Complex) * rows * round_up(plan.bins, column_block));
    memory.slices.reserve(sizeof(float) * plan.sliced_rows(plane_count) * slice_count_);
    memory.masks.reserve(sizeof(MaskWord) * 3 * rows * word_count(slice_count_));
    memory.scratch.resize(threads.count());
    for (Scratch& scratch : memory.scratch) {
        scratch.waveform.reserve(sizeof(float) * plan.length);
        scratch.spectrum.reserve(sizeof(Complex) * spectrum_bins(plan.length));
    }
    memory.roi_mask = {mask(0, MaskKind::roi).data(), plan.anode->rows, word_count(slice_count_)};
    memory.charge.clear();
}

MatrixView<float> Frame::centred(int plane) const
{
    constexpr int aligned = Buffer::alignment / sizeof(float);
    return {memory_.centred.as<float>(), plan_.planes[plane].rows, round_up(plan_.recorded_length, aligned)};
}

std::span<RowReport> Frame::reports(int plane) const
{
    return std::span(memory_.reports).subspan(plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

MatrixView<Complex> Frame::spectra(int plane) const
{
    MatrixView const all(memory_.spectra.as<Complex>(), plan_.anode->rows, round_up(plan_.bins, column_block));
    return all.row_range(plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

MatrixView<float> Frame::slices(int plane, int slicing) const
{
    int const rows = plan_.planes[plane].rows;
    std::size_t const first_row = plan_.sliced_rows(plane) + static_cast<std::size_t>(slicing) * rows;
    return {memory_.slices.as<float>() + first_row * slice_count_, rows, slice_count_};
}

MatrixView<MaskWord> Frame::mask(int plane, MaskKind kind) const
{
    int const rows = plan_.anode->rows;
    MatrixView const all(memory_.masks.as<MaskWord>(), 3 * rows, word_count(slice_count_));
    return all.row_range(static_cast<int>(kind) * rows + plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

void Frame::for_each(int items, std::function<void(int item, Scratch& scratch)> const& work)
{
    threads_.for_each(items, [&](int item, int slot) { work(item, memory_.scratch[slot]); });
}

Matrix<float> Frame::read_filtered(int plane, std::string const& filter)
{
    Matrix<float> result(plan_.planes[plane].rows, ticks_);
    for_each(result.rows(), [&](int row, Scratch& scratch) {
        std::copy_n(filtered(plane, row, plan_.planes[plane].filters.at(filter), scratch), ticks_, result[row].begin());
    });
    return result;
}

Matrix<float> Frame::read_slices(int plane, int slicing)
{
    return copy_of(slices(plane, slicing));
}

Matrix<MaskWord> Frame::read_mask(int plane, MaskKind kind)
{
    return copy_of(mask(plane, kind));
}

Matrix<float> Frame::read_centred(int plane)
{
    Matrix<float> result(plan_.planes[plane].rows, job_.adc.ticks);
    for (int row = 0; row < result.rows(); ++row) {
        std::copy_n(centred(plane)[row].begin(), result.columns(), result[row].begin());
    }
    return result;
}

Matrix<float> Frame::read_logits(int plane)
{
    Matrix<float> result(plan_.planes[plane].rows, slice_count_);
    for (int row = 0; row < result.rows(); ++row) {
        for (int slice = 0; slice < slice_count_; ++slice) {
            result[row][slice] = memory_.network.arena.as<float>()[logits_.at(row, slice)];
        }
    }
    return result;
}

} // namespace wirespeed::cpu
