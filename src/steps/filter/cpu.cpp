#include "core/simd.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/filter/filter.hpp"

#include <algorithm>

namespace wirespeed::steps {
namespace {

/// As floats, which compilers vectorise better.
WIRESPEED_VECTORISED void multiply(Complex const* row, Spectrum const& filter, Complex* product)
{
    auto const* const x = reinterpret_cast<float const*>(row);
    auto const* const y = reinterpret_cast<float const*>(filter.data());
    auto* const z = reinterpret_cast<float*>(product);
#pragma omp simd
    for (std::size_t real = 0; real < 2 * filter.size(); real += 2) {
        z[real] = x[real] * y[real] - x[real + 1] * y[real + 1];
        z[real + 1] = x[real] * y[real + 1] + x[real + 1] * y[real];
    }
}

/// Turns the spectrum of 4 * `slices` ticks into that of every fourth tick, by adding up the aliases of each bin.
/// \param whole  with room for the bins above those that are given
WIRESPEED_VECTORISED void fold(Complex* whole, int bins, int slices, Complex* folded)
{
    std::fill(whole + bins, whole + (bins > slices ? 2 * slices : slices) + 1, Complex());
    for (int bin = 0; bin < spectrum_bins(slices); ++bin) {
        folded[bin] = whole[bin] + std::conj(whole[slices - bin]);
    }
    for (int bin = 0; bins > slices && bin < spectrum_bins(slices); ++bin) {
        folded[bin] += whole[slices + bin] + std::conj(whole[2 * slices - bin]);
    }
}

WIRESPEED_VECTORISED void take_maxima(float const* waveform, std::span<float> slices)
{
    for (std::size_t slice = 0; slice < slices.size(); ++slice) {
        float const* const ticks = waveform + ticks_per_slice * slice;
        slices[slice] = std::max(std::max(ticks[0], ticks[1]), std::max(ticks[2], ticks[3]));
    }
}

/// \param ticks, quarter  the transforms over the frame's whole slices: of their ticks, and of themselves
void decimate(cpu::RowFft const& ticks, cpu::RowFft const& quarter, cpu::Scratch& scratch, std::span<float> slices)
{
    std::span const spectrum(scratch.spectrum.as<Complex>(), quarter.bins());
    ticks.forward(scratch.waveform.as<float>(), spectrum, scratch.transform);
    quarter.inverse(spectrum, scratch.waveform.as<float>(), scratch.transform);
    float const scale = 1.F / static_cast<float>(ticks.length());
    std::transform(scratch.waveform.as<float>(), scratch.waveform.as<float>() + slices.size(), slices.begin(),
                   [=](float value) { return scale * value; });
}

} // namespace

FilteredRows::FilteredRows(cpu::Frame const& frame, PlanePlan const& plane)
    : plane_(plane), spectra_(frame[spectra(plane)]), fft_(frame.row_fft(plane.length))
{
}

std::span<Complex> FilteredRows::spectrum(int row, Spectrum const& filter, cpu::Scratch& scratch) const
{
    multiply(spectra_[plane_.padded_row_of[row]].data(), filter, scratch.spectrum.as<Complex>());
    spectra_.prefetch(plane_.padded_row_of[row] + 1);
    return {scratch.spectrum.as<Complex>(), filter.size()};
}

float* FilteredRows::waveform(int row, Spectrum const& filter, cpu::Scratch& scratch) const
{
    fft_->inverse(spectrum(row, filter, scratch), scratch.waveform.as<float>(), scratch.transform);
    return scratch.waveform.as<float>();
}

void Filter::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    FilteredRows const filtered(frame, plane_);
    auto const fft_for = [&](Rebin rebin, int length) {
        return std::ranges::count(slicings_, rebin, &Slicing::rebin) > 0 ? frame.row_fft(length) : nullptr;
    };
    auto const folded = fft_for(Rebin::mean, slice_count(plane_.length));
    auto const cropped = fft_for(Rebin::spectral, ticks_per_slice * shape.slices);
    auto const cropped_slices = fft_for(Rebin::spectral, shape.slices);
    std::vector<cpu::Rows<float>> targets;
    targets.reserve(slicings_.size());
    for (int index = 0; index < std::ssize(slicings_); ++index) {
        targets.push_back(frame[slices(plane_, shape, index)]);
    }

    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        for (int index = 0; index < filters_.size(); ++index) {
            std::span<float> const target = targets[index][row];
            switch (slicings_[index].rebin) {
            case Rebin::maximum:
                take_maxima(filtered.waveform(row, filters_[index], scratch), target);
                break;
            case Rebin::spectral:
                filtered.waveform(row, filters_[index], scratch);
                decimate(*cropped, *cropped_slices, scratch, target);
                break;
            case Rebin::mean:
                scratch.first.reserve(sizeof(Complex) * folded->bins());
                fold(filtered.spectrum(row, filters_[index], scratch).data(), plane_.bins, folded->length(),
                     scratch.first.as<Complex>());
                folded->inverse(std::span(scratch.first.as<Complex>(), folded->bins()), target.data(),
                                scratch.transform); // with its padding
                break;
            }
        }
    });
}

void DumpFiltered::run(cpu::Frame& frame) const
{
    FilteredRows const filtered(frame, plane_);
    for (int index = 0; index < filters_.size(); ++index) {
        cpu::Rows<float> const target = frame[waveforms(frame.shape(), index)];
        frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
            std::copy_n(filtered.waveform(row, filters_[index], scratch), target.columns(), target[row].begin());
        });
    }
}

} // namespace wirespeed::steps
