#pragma once

#include "core/fft.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// [padded row][bin]: the spectra in time of the deconvolved rows, in electrons, before any filter in time.
Array<Complex> spectra(PlanePlan const& plane);

/// The same before the deconvolution, in ADC counts. Each row has room for all its frequencies.
Array<Complex> adc_spectra(PlanePlan const& plane);

/// Transforms the conditioned rows in time.
class Transform final : public PlaneStep {
  public:
    explicit Transform(PlanePlan const& plane) : PlaneStep("transform", plane) {}

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;
};

/// Recovers the drifted charge: it transforms each group of rows across the wires, divides out the field and
/// electronics response, and transforms back.
class Deconvolve final : public PlaneStep {
  public:
    explicit Deconvolve(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    /// For each group, what its 2-D spectrum is multiplied by: the wire filter over the response, with the delay and
    /// the transforms' scale. It is [padded_rows / 2 + 1][bins], since row frequencies k and padded_rows - k have the
    /// same.
    std::vector<Matrix<Complex>> factors_;
};

} // namespace wirespeed::steps
