#pragma once

#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

enum class FeatureKind { slices, tight, mp2, mp3, masked, noise };

/// One channel of the network's input.
struct Feature {
    FeatureKind kind;
    int slicing; ///< for FeatureKind::slices and FeatureKind::noise
    float scale;
    bool is_relative = false;
};

/// Whether a network gives the plane's ROIs, and takes MP2 or MP3.
bool needs_coincidence(PlanePlan const& plane);

/// Runs the network on the plane, as an image of rows by slices, and cuts its result to the plane's ROIs.
class Infer final : public PlaneStep {
  public:
    explicit Infer(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    /// The seen mask or, if no feature reads that, the tight one in its place.
    Array<MaskWord> others(FrameShape const& shape) const;
    /// [row][slice], for a dump; otherwise empty.
    Array<float> logits(FrameShape const& shape) const;

    /// That of the Gauge; empty if there is none.
    Array<float> unit() const;

    std::vector<Feature> features_;
};

/// The logit at which the probability equals the model's cut.
float logit_cut(Model const& model);

} // namespace wirespeed::steps
