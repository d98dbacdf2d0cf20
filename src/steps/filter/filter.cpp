#include "steps/filter/filter.hpp"

#include "core/check.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/deconvolve/deconvolve.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::steps {
namespace {

/// Takes a plane's waveforms to its slices, through their spectrum over the frame's whole slices.
void record_decimation(gpu::Recorder& gpu, gpu::Pitched const& waveforms, gpu::Pitched const& target)
{
    int const ticks = ticks_per_slice * target.columns;
    gpu::Pitched const spectra =
        gpu.scratch<Complex>(target.rows, spectrum_bins(ticks), aligned_pitch<Complex>(spectrum_bins(ticks)));
    gpu.real_forward(ticks, waveforms, spectra);
    gpu.launch(gpu::truncate_spectra, gpu.over(target.rows, spectrum_bins(target.columns)),
               {spectra, target.columns, 1.F / static_cast<float>(ticks)});
    gpu.real_inverse(target.columns, spectra, target);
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

PlaneFilters::PlaneFilters(PlanePlan const& plane)
    : plane_(plane), whole_(gpu::BlockFft::for_real(plane.length)),
      folded_(gpu::BlockFft::for_real(slice_count(plane.length)))
{
}

std::vector<Bytes> PlaneFilters::tables() const
{
    std::vector<Bytes> all = whole_.tables(folded_.tables(table_list(plane_.padded_row_of)));
    for (Spectrum const& filter : filters_) {
        all.push_back(std::as_bytes(std::span(filter)));
    }
    return all;
}

gpu::Pitched PlaneFilters::waveform_scratch(gpu::Recorder& gpu) const
{
    return gpu.scratch<float>(plane_.rows, gpu.shape().ticks, aligned_pitch<float>(plane_.length));
}

void PlaneFilters::write_waveforms(gpu::Recorder& gpu, int filter, gpu::Pitched const& target) const
{
    write(gpu, {{filter, target}}, false);
}

void PlaneFilters::write_slices(gpu::Recorder& gpu, std::map<int, gpu::Pitched> const& targets) const
{
    write(gpu, targets, true);
}

std::optional<gpu::FilteredSpectra> PlaneFilters::for_block(gpu::Recorder const& gpu, int filter) const
{
    if (!whole_.fits(gpu.card())) {
        return std::nullopt;
    }
    gpu::FilteredSpectra placed = place(gpu, false);
    placed.filters[placed.count++] = gpu.table(filters_[filter]);
    return placed;
}

gpu::FilteredSpectra PlaneFilters::place(gpu::Recorder const& gpu, bool folds) const
{
    gpu::FilteredSpectra placed{.fft = (folds ? folded_ : whole_).place(gpu),
                                .padded = gpu[spectra(plane_)],
                                .padded_rows = gpu.table(plane_.padded_row_of),
                                .terms = 1};
    std::ranges::fill(placed.filters, gpu.table(filters_.front()));
    while (placed.terms < (folds ? 2 * ticks_per_slice : 2) && placed.terms * placed.fft.length < 2 * plane_.bins) {
        placed.terms *= 2;
    }
    return placed;
}

void PlaneFilters::write(gpu::Recorder& gpu, std::map<int, gpu::Pitched> const& targets, bool folds) const
{
    gpu::BlockFft const& fft = folds ? folded_ : whole_;
    int const length = folds ? slice_count(plane_.length) : plane_.length;
    gpu::WaveformPass pass{place(gpu, folds)};
    int& count = pass.spectra.count;
    for (auto const& [filter, rows] : targets) {
        pass.spectra.filters[count] = gpu.table(filters_[filter]);
        if (!fft.fits(gpu.card())) {
            int const bins = spectrum_bins(length);
            gpu::Pitched const products = gpu.scratch<Complex>(plane_.rows, bins, aligned_pitch<Complex>(bins));
            gpu.launch(gpu::apply_filter, gpu.over(products), {pass.spectra, products, folds ? length : 0});
            gpu.real_inverse(length, products, rows);
            continue;
        }
        pass.targets[count++] = rows;
        if (filter == targets.rbegin()->first || count == gpu::most_filters || !fft.fits(gpu.card(), count + 1)) {
            gpu.launch(gpu::make_waveforms, {plane_.rows, 1, 0, fft.shared_bytes(count)}, pass);
            count = 0;
        }
    }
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
        filters_.add(sample_filter(plane, slicing.filter, slicing.rebin == Rebin::mean ? ticks_per_slice : 1));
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
    return filters_.tables();
}

void Filter::record(gpu::Recorder& gpu) const
{
    std::map<int, gpu::Pitched> means;
    std::optional<gpu::Pitched> waveforms;
    for (int index = 0; index < filters_.size(); ++index) {
        gpu::Pitched const target = gpu[slices(plane_, gpu.shape(), index)];
        if (slicings_[index].rebin == Rebin::mean) {
            means[index] = target;
            continue;
        }
        waveforms = waveforms ? waveforms : filters_.waveform_scratch(gpu);
        filters_.write_waveforms(gpu, index, *waveforms);
        if (slicings_[index].rebin == Rebin::maximum) {
            gpu.launch(gpu::take_maxima, gpu.over(target), {*waveforms, target});
        } else {
            record_decimation(gpu, *waveforms, target);
        }
    }
    filters_.write_slices(gpu, means);
}

DumpFiltered::DumpFiltered(PlanePlan const& plane) : PlaneStep("dump", plane)
{
    for (auto const& [name, filter] : plane.preset().filters) {
        filters_.add(sample_filter(plane, name));
    }
}

Array<float> DumpFiltered::waveforms(FrameShape const& shape, int filter) const
{
    Array<float> const all("filtered", plane_.index, filters_.size() * plane_.rows, shape.ticks,
                           aligned_pitch<float>(plane_.length));
    return all.row_range(filter * plane_.rows, plane_.rows);
}

Step::Arrays DumpFiltered::arrays(FrameShape const& shape) const
{
    return {.reads = {spectra(plane_)}, .writes = {waveforms(shape, 0)}};
}

std::vector<Bytes> DumpFiltered::tables() const
{
    return filters_.tables();
}

void DumpFiltered::record(gpu::Recorder& gpu) const
{
    for (int index = 0; index < filters_.size(); ++index) {
        filters_.write_waveforms(gpu, index, gpu[waveforms(gpu.shape(), index)]);
    }
}

void DumpFiltered::dump(Dump& dump) const
{
    for (int index = 0; auto const& [name, filter] : plane_.preset().filters) {
        dump.store(name, plane_.index, dump.read(waveforms(dump.shape(), index++)));
    }
}

} // namespace wirespeed::steps
