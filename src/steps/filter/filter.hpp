#pragma once

#include "core/fft.hpp"
#include "runtime/cpu/frame.hpp"
#include "runtime/gpu/block_fft.hpp"
#include "steps/filter/arguments.hpp"
#include "steps/plan.hpp"

#include <map>
#include <memory>
#include <optional>
#include <span>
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

/// Gives deconvolved rows after a filter, on the CPU. The step must read `spectra`.
class FilteredRows {
  public:
    FilteredRows(cpu::Frame const& frame, PlanePlan const& plane);

    /// The filter's bins of one row's spectrum, in `scratch.spectrum`.
    std::span<Complex> spectrum(int row, Spectrum const& filter, cpu::Scratch& scratch) const;
    /// Its waveform at the padded length, in `scratch.waveform`.
    float* waveform(int row, Spectrum const& filter, cpu::Scratch& scratch) const;

  private:
    PlanePlan const& plane_;
    cpu::Rows<Complex> spectra_;
    std::shared_ptr<cpu::RowFft const> fft_;
};

/// A step's filters for one plane. On a GPU, they give a whole plane at a time. The step must read `spectra`.
class PlaneFilters {
  public:
    /// \param plane  it must outlive this
    explicit PlaneFilters(PlanePlan const& plane);

    void add(Spectrum filter) { filters_.push_back(std::move(filter)); }
    int size() const { return static_cast<int>(filters_.size()); }
    Spectrum const& operator[](int index) const { return filters_[index]; }
    std::vector<Bytes> tables() const;

    /// Scratch for `write_waveforms`.
    gpu::Pitched waveform_scratch(gpu::Recorder& gpu) const;
    /// As [row][tick].
    void write_waveforms(gpu::Recorder& gpu, int filter, gpu::Pitched const& target) const;
    /// Every fourth tick, for each of some filters.
    void write_slices(gpu::Recorder& gpu, std::map<int, gpu::Pitched> const& targets) const;
    /// For a kernel that makes a row's waveform in its shared memory; nothing if that would not fit.
    std::optional<gpu::FilteredSpectra> for_block(gpu::Recorder const& gpu, int filter) const;

  private:
    /// With no filter yet.
    gpu::FilteredSpectra place(gpu::Recorder const& gpu, bool folds) const;
    void write(gpu::Recorder& gpu, std::map<int, gpu::Pitched> const& targets, bool folds) const;

    PlanePlan const& plane_;
    std::vector<Spectrum> filters_;
    gpu::BlockFft whole_;
    gpu::BlockFft folded_;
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
    PlaneFilters filters_{plane_}; ///< for a mean, it includes the averaging over a slice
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

    PlaneFilters filters_{plane_};
};

} // namespace wirespeed::steps
