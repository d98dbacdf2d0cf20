#pragma once

#include "core/fft.hpp"
#include "runtime/cpu/frame.hpp"
#include "runtime/gpu/kernels/arguments.hpp"
#include "steps/plan.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed::steps {

/// A filter in time: one factor for each of the plan's `bins`.
using Spectrum = std::vector<Complex>;

/// \param span  each sample becomes the mean of this many ticks, from its own onwards
Spectrum sample_filter(PlanePlan const& plane, TimeFilter const& filter, int span = 1);

/// The same for one of the plane's own filters.
inline Spectrum sample_filter(PlanePlan const& plane, std::string const& name, int span = 1)
{
    return sample_filter(plane, plane.preset().filters.at(name), span);
}

/// The tables of a step that uses these filters.
std::vector<Bytes> filter_tables(PlanePlan const& plane, std::vector<Spectrum> const& filters);

/// Gives deconvolved rows after a filter, on the CPU. The step must read `spectra`.
class FilteredRows {
  public:
    FilteredRows(cpu::Frame const& frame, PlanePlan const& plane);

    /// The whole spectrum of one row, in `scratch.spectrum`.
    Complex* spectrum(int row, Spectrum const& filter, cpu::Scratch& scratch) const;
    /// Its waveform at the padded length, in `scratch.waveform`.
    float* waveform(int row, Spectrum const& filter, cpu::Scratch& scratch) const;

  private:
    PlanePlan const& plane_;
    cpu::Rows<Complex> spectra_;
    std::shared_ptr<RealFft const> fft_;
};

/// The same for a GPU, a whole plane at a time. The step must also name the filter and `plane.padded_row_of` as tables.
class FilteredPlane {
  public:
    FilteredPlane(gpu::Recorder& gpu, PlanePlan const& plane);

    /// [row][tick], in scratch that the next call uses again.
    gpu::Pitched waveforms(Spectrum const& filter);
    /// These two write a value for each slice, as their Rebin says.
    void take_means(Spectrum const& filter, gpu::Pitched const& target);
    void decimate(Spectrum const& filter, gpu::Pitched const& target);

  private:
    gpu::Recorder& gpu_;
    PlanePlan const& plane_;
    gpu::Pitched products_;
    std::optional<gpu::Pitched> waveforms_;
};

/// A filtered waveform, reduced to one value for each slice.
struct Slicing {
    std::string filter;
    Rebin rebin;

    bool operator==(Slicing const&) const = default;
};

/// The one that is thresholded, and then any others that the network takes. Refuses a filter that the preset lacks.
std::vector<Slicing> slicings_of(PlanePlan const& plane);

/// The position among those of the one that an input comes from.
int slicing_for(PlanePlan const& plane, NetworkInput const& input);

/// [row][slice], in electrons per tick.
/// \param slicing  its position among the plane's
Array<float> slices(PlanePlan const& plane, FrameShape const& shape, int slicing);

/// Makes the plane's slicings.
class Filter final : public PlaneStep {
  public:
    explicit Filter(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    std::vector<Slicing> slicings_;
    std::vector<Spectrum> filters_; ///< for a mean, it includes the averaging over a slice
};

/// For a dump alone: makes the whole waveforms after each filter, which the chain itself never needs.
class DumpFiltered final : public PlaneStep {
  public:
    explicit DumpFiltered(PlanePlan const& plane);

    bool applies(FrameShape const& shape) const override { return shape.dumps; }
    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    /// [row][tick] for each filter, one after another.
    Array<float> waveforms(FrameShape const& shape, int filter) const;

    std::vector<Spectrum> filters_;
};

} // namespace wirespeed::steps
