#pragma once

#include "core/fft.hpp"
#include "runtime/gpu/block_fft.hpp"
#include "steps/plan.hpp"

#include <map>
#include <vector>

namespace wirespeed::steps {

/// [padded row][bin]: the rows' spectra in time, before any filter. They are in ADC counts until the deconvolution, and
/// in electrons after it.
Array<Complex> spectra(PlanePlan const& plane);

/// Transforms the conditioned rows in time.
class Transform final : public PlaneStep {
  public:
    explicit Transform(PlanePlan const& plane)
        : PlaneStep("transform", plane), fft_(gpu::BlockFft::for_real(plane.recorded_length))
    {
    }

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return fft_.tables(); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    gpu::BlockFft fft_;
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
    /// By a group's padded rows: what its 2-D spectrum is multiplied by: the wire filter over the response, with the
    /// delay and the transforms' scale. It is [padded_rows / 2 + 1][bins], since row frequencies k and padded_rows - k
    /// have the same.
    std::map<int, Matrix<Complex>> factors_;
    std::map<int, gpu::BlockFft> ffts_; ///< likewise
};

} // namespace wirespeed::steps
