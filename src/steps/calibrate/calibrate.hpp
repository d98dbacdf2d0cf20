#pragma once

#include "steps/calibrate/rules.hpp"
#include "steps/deconvolve/deconvolve.hpp"

#include <vector>

namespace wirespeed::steps {

/// Gives the spectra of channels with a gain, a shaping time or a delay of their own those of the detector.
class Calibrate final : public PlaneStep {
  public:
    explicit Calibrate(PlanePlan const& plane);

    bool applies(FrameShape const& /*shape*/) const override { return !rows_.empty(); }
    Arrays arrays(FrameShape const& /*shape*/) const override { return {.reads = {spectra(plane_)}}; }
    std::vector<Bytes> tables() const override { return table_list(rows_); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    std::vector<rules::RowCalibration> rows_;
};

} // namespace wirespeed::steps
