#pragma once

#include "steps/coherent/arguments.hpp"
#include "steps/survey/survey.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace wirespeed::steps {

/// Channels on one front-end board pick up the same noise. This finds how much there is in each group, and subtracts
/// each row's share of it. The group's median shows which samples hold signal, and the noise is the weighted mean of
/// the others. Where a track crosses most of a group, the noise is bridged.
class RemoveCoherent final : public SurveyedStep {
  public:
    /// Puts the lesser of two values first.
    struct Comparison {
        std::uint8_t low;
        std::uint8_t high;
    };

    explicit RemoveCoherent(std::shared_ptr<AnodeRows const> rows);

    bool applies(FrameShape const& shape) const override
    {
        return shape.recorded_ticks >= 2 * rules::segment_ticks && !list_.empty();
    }
    std::vector<Bytes> tables() const override { return table_list(rows_->facts, list_); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    class Group;

    CoherentRemoval removal_;
    std::vector<rules::GroupPlace> list_;
    int sorted_size_ = 2 * rules::short_run; ///< no group is larger
    std::vector<Comparison> sorting_; ///< with which the CPU sorts so many values, with no branch that depends on them
};

} // namespace wirespeed::steps
