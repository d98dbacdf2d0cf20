#include "steps/filter/filter.hpp"

#include "core/check.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/filter/arguments.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::steps {
namespace {

gpu::FilterPass filter_pass(gpu::Recorder const& gpu, PlanePlan const& plane, Spectrum const& filter,
                            gpu::Pitched const& target)
{
    return {gpu[spectra(plane)], gpu.table(plane.padded_row_of), gpu.table(filter), target, slice_count(plane.length)};
}

} // namespace

Spectrum sample_filter(PlanePlan const& plane, TimeFilter const& filter, int span)
{
    Spectrum spectrum(plane.bins);
    for (int bin = 0; bin < plane.bins; ++bin) {
        std::complex<double> mean;
        for (int tick = 0; tick < span; ++tick) {
            mean += std::polar(1.0 / span, 2 * std::numbers::pi * bin * tick / plane.length);
        }
        spectrum[bin] = Complex(mean * filter(bin / (plane.length * plane.anode->tick)));
    }
    return spectrum;
}

std::vector<Bytes> filter_tables(PlanePlan const& plane, std::vector<Spectrum> const& filters)
{
    std::vector<Bytes> all = table_list(plane.padded_row_of);
    for (Spectrum const& filter : filters) {
        all.push_back(std::as_bytes(std::span(filter)));
    }
    return all;
}

FilteredPlane::FilteredPlane(gpu::Recorder& gpu, PlanePlan const& plane)
    : gpu_(gpu), plane_(plane),
      products_(gpu.scratch<Complex>(plane.rows, spectrum_bins(plane.length), adc_spectra(plane).pitch()))
{
}

gpu::Pitched FilteredPlane::waveforms(Spectrum const& filter)
{
    if (!waveforms_) {
        waveforms_ = gpu_.scratch<float>(plane_.rows, gpu_.shape().ticks, aligned_pitch<float>(plane_.length));
    }
    gpu_.launch(gpu::apply_filter, gpu_.over(products_), filter_pass(gpu_, plane_, filter, products_));
    gpu_.real_inverse(plane_.length, products_, *waveforms_);
    return *waveforms_;
}

void FilteredPlane::take_means(Spectrum const& filter, gpu::Pitched const& target)
{
    int const length = slice_count(plane_.length);
    gpu_.launch(gpu::apply_filter_and_fold, gpu_.over(plane_.rows, spectrum_bins(length)),
                filter_pass(gpu_, plane_, filter, products_));
    gpu_.real_inverse(length, products_, target);
}

void FilteredPlane::decimate(Spectrum const& filter, gpu::Pitched const& target)
{
    int const ticks = ticks_per_slice * target.columns;
    gpu_.real_forward(ticks, waveforms(filter), products_);
    gpu_.launch(gpu::truncate_spectra, gpu_.over(plane_.rows, spectrum_bins(target.columns)),
                {products_, target.columns, 1.F / static_cast<float>(ticks)});
    gpu_.real_inverse(target.columns, products_, target);
}

std::vector<Slicing> slicings_of(PlanePlan const& plane)
{
    std::vector<Slicing> all = {{"wiener", plane.anode->preset.tight_rebin}};
    for (NetworkInput const& input : plane.anode->network.inputs) {
        Slicing const wanted{input.stage, input.rebin};
        if (plane.preset().rois != RoiSource::network || input.is_mask() || std::ranges::count(all, wanted) > 0) {
            continue;
        }
        if (!plane.preset().filters.contains(wanted.filter)) {
            refuse("the model needs the filter \"{}\", which the preset does not have for plane {}", wanted.filter,
                   plane.name);
        }
        all.push_back(wanted);
    }
    return all;
}

int slicing_for(PlanePlan const& plane, NetworkInput const& input)
{
    std::vector<Slicing> const all = slicings_of(plane);
    return static_cast<int>(std::ranges::find(all, Slicing{input.stage, input.rebin}) - all.begin());
}

Array<float> slices(PlanePlan const& plane, FrameShape const& shape, int slicing)
{
    return {"slices", slicing * plane_count + plane.index, plane.rows, shape.slices,
            aligned_pitch<float>(slice_count(plane.length))};
}

Filter::Filter(PlanePlan const& plane) : PlaneStep("filter", plane), slicings_(slicings_of(plane))
{
    for (Slicing const& slicing : slicings_) {
        filters_.push_back(sample_filter(plane, slicing.filter, slicing.rebin == Rebin::mean ? ticks_per_slice : 1));
    }
}

Step::Arrays Filter::arrays(FrameShape const& shape) const
{
    Arrays named{.reads = {spectra(plane_)}};
    for (int index = 0; index < std::ssize(slicings_); ++index) {
        named.writes.push_back(slices(plane_, shape, index));
    }
    return named;
}

std::vector<Bytes> Filter::tables() const
{
    return filter_tables(plane_, filters_);
}

void Filter::record(gpu::Recorder& gpu) const
{
    FilteredPlane filtered(gpu, plane_);
    for (int index = 0; index < std::ssize(slicings_); ++index) {
        gpu::Pitched const target = gpu[slices(plane_, gpu.shape(), index)];
        switch (slicings_[index].rebin) {
        case Rebin::maximum:
            gpu.launch(gpu::take_maxima, gpu.over(target), {filtered.waveforms(filters_[index]), target});
            break;
        case Rebin::spectral:
            filtered.decimate(filters_[index], target);
            break;
        case Rebin::mean:
            filtered.take_means(filters_[index], target);
            break;
        }
    }
}

DumpFiltered::DumpFiltered(PlanePlan const& plane) : PlaneStep("dump", plane)
{
    for (auto const& [name, filter] : plane.preset().filters) {
        filters_.push_back(sample_filter(plane, name));
    }
}

Array<float> DumpFiltered::waveforms(FrameShape const& shape, int filter) const
{
    Array<float> const all("filtered", plane_.index, static_cast<int>(filters_.size()) * plane_.rows, shape.ticks,
                           aligned_pitch<float>(plane_.length));
    return all.row_range(filter * plane_.rows, plane_.rows);
}

Step::Arrays DumpFiltered::arrays(FrameShape const& shape) const
{
    return {.reads = {spectra(plane_)}, .writes = {waveforms(shape, 0)}};
}

std::vector<Bytes> DumpFiltered::tables() const
{
    return filter_tables(plane_, filters_);
}

void DumpFiltered::record(gpu::Recorder& gpu) const
{
    FilteredPlane filtered(gpu, plane_);
    for (int index = 0; index < std::ssize(filters_); ++index) {
        gpu.copy(filtered.waveforms(filters_[index]), gpu[waveforms(gpu.shape(), index)]);
    }
}

void DumpFiltered::dump(Dump& dump) const
{
    for (int index = 0; auto const& [name, filter] : plane_.preset().filters) {
        dump.store(name, plane_.index, dump.read(waveforms(dump.shape(), index++)));
    }
}

} // namespace wirespeed::steps
