#pragma once

#include "backend/backend.hpp"

namespace wirespeed {

enum class MaskKind {
    tight,
    seen, ///< the two other planes are tight in some cell of this row
    roi,
};

/// One frame on its way through a back end that works stage by stage. Each stage may only queue its work.
class Stages {
  public:
    virtual ~Stages() = default;

    /// Runs every stage in order, each in its scope, and fills the job's taps.
    void run(Plan const& plan, FrameJob const& job);

  protected:
    /// Subtracts each row's median, and pads it.
    virtual void centre(int plane) = 0;
    /// Silences dead and noisy rows, and removes coherent noise, as far as the preset asks for these.
    virtual void condition(int plane) = 0;
    /// Transforms the rows in time.
    virtual void transform(int plane) = 0;

    /// Multiplies each group's 2-D spectrum by its kernel, and leaves the rows as spectra in time.
    virtual void deconvolve(int plane) = 0;

    /// Makes the plane's slicings.
    virtual void filter(int plane) = 0;

    /// Makes the tight mask, which is also the ROI mask unless the network makes that.
    virtual void threshold(int plane) = 0;

    /// Makes the seen mask, once every plane has its tight mask.
    virtual void coincide(int plane) = 0;

    /// Runs the network, and cuts its result to the ROI mask.
    virtual void infer(int plane) = 0;

    /// Appends the rebaselined "gauss" samples of the plane's ROIs to those of the planes before it.
    virtual void apply(int plane) = 0;

    /// Called round each stage, for a device that times the work in its queue.
    virtual void begin(Scope const& /*scope*/) {}
    virtual void end() {}

    /// These wait, and copy to the host. The first is [row][tick]; the others are [row][slice] or [row][word].
    virtual Matrix<float> read_filtered(int plane, std::string const& filter) = 0;
    virtual Matrix<float> read_slices(int plane, int slicing) = 0;
    virtual Matrix<MaskWord> read_mask(int plane, MaskKind kind) = 0;

    /// [row][recorded tick]. Only before `transform`.
    virtual Matrix<float> read_centred(int plane) = 0;
    /// Only straight after `infer`.
    virtual Matrix<float> read_logits(int plane) = 0;

  private:
    void tap_plane(PlanePlan const& plan, int plane, int slices, Taps& taps);
};

/// The logit at which the probability equals the model's cut.
float logit_cut(Model const& model);

} // namespace wirespeed
