#include "backend/cpu/frame.hpp"
#include "core/simd.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

/// `product` is as long as the whole spectrum, and zero above the filter's bins.
WIRESPEED_VECTORISED void multiply(Complex const* row, Spectrum const& filter, std::span<Complex> product)
{
    Complex const* const factors = filter.data();
#pragma omp simd
    for (std::size_t bin = 0; bin < filter.size(); ++bin) {
        product[bin] = times(row[bin], factors[bin]);
    }
    std::ranges::fill(product.subspan(filter.size()), Complex());
}

/// Turns the spectrum of 4 * `slices` ticks into that of every fourth tick, by adding up the aliases of each bin.
WIRESPEED_VECTORISED void fold(Complex const* whole, int slices, Complex* folded)
{
    for (int bin = 0; bin < spectrum_bins(slices); ++bin) {
        folded[bin] = whole[bin] + whole[slices + bin] + std::conj(whole[slices - bin] + whole[2 * slices - bin]);
    }
}

WIRESPEED_VECTORISED void take_maxima(float const* waveform, std::span<float> slices)
{
    for (std::size_t slice = 0; slice < slices.size(); ++slice) {
        float const* const ticks = waveform + ticks_per_slice * slice;
        slices[slice] = std::max(std::max(ticks[0], ticks[1]), std::max(ticks[2], ticks[3]));
    }
}

void decimate(Transforms::Decimation const& decimation, Scratch& scratch, std::span<float> slices)
{
    decimation.ticks.forward(scratch.waveform.as<float>(), scratch.spectrum.as<Complex>());
    decimation.slices.inverse(scratch.spectrum.as<Complex>(), scratch.waveform.as<float>());
    float const scale = 1.F / static_cast<float>(decimation.ticks.length());
    std::transform(scratch.waveform.as<float>(), scratch.waveform.as<float>() + slices.size(), slices.begin(),
                   [=](float value) { return scale * value; });
}

} // namespace

float* Frame::filtered(int plane, int row, Spectrum const& filter, Scratch& scratch) const
{
    std::span const product(scratch.spectrum.as<Complex>(), transforms_.ticks.bins());
    multiply(spectra(plane)[row].data(), filter, product);
    transforms_.ticks.inverse(product.data(), scratch.waveform.as<float>());
    return scratch.waveform.as<float>();
}

void Frame::filter(int plane)
{
    std::vector<Slicing> const& slicings = plan_.planes[plane].slicings;
    std::shared_ptr<Transforms::Decimation const> decimation;
    if (std::ranges::count(slicings, Rebin::spectral, &Slicing::rebin) > 0) {
        decimation = transforms_.decimations.get(slice_count_, [&] {
            return std::make_shared<Transforms::Decimation>(
                Transforms::Decimation{RealFft(ticks_per_slice * slice_count_), RealFft(slice_count_)});
        });
    }
    for_each(plan_.planes[plane].rows, [&](int row, Scratch& scratch) {
        for (int index = 0; index < std::ssize(slicings); ++index) {
            Spectrum const& filter = slicings[index].spectrum;
            std::span<float> const target = slices(plane, index)[row];
            switch (slicings[index].rebin) {
            case Rebin::maximum:
                take_maxima(filtered(plane, row, filter, scratch), target);
                break;
            case Rebin::spectral:
                filtered(plane, row, filter, scratch);
                decimate(*decimation, scratch, target);
                break;
            case Rebin::mean:
                scratch.first.reserve(sizeof(Complex) * transforms_.slices.bins());
                multiply(spectra(plane)[row].data(), filter,
                         std::span(scratch.spectrum.as<Complex>(), transforms_.ticks.bins()));
                fold(scratch.spectrum.as<Complex>(), transforms_.slices.length(), scratch.first.as<Complex>());
                transforms_.slices.inverse(scratch.first.as<Complex>(), scratch.waveform.as<float>());
                std::copy_n(scratch.waveform.as<float>(), slice_count_, target.begin());
                break;
            }
        }
    });
}

} // namespace wirespeed::cpu
