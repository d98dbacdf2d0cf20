#pragma once

#include "steps/shield/arguments.hpp"
#include "steps/survey/survey.hpp"

#include <memory>
#include <span>
#include <vector>

namespace wirespeed::steps {

/// A pulse on the shield reaches all of U, the plane behind it, at once, each row in proportion to its length. Within
/// one board that looks like a track, which RemoveCoherent spares. So this measures it over the whole plane, and
/// subtracts it before any step takes it for a fault.
class RemoveShieldPulses final : public SurveyedStep {
  public:
    explicit RemoveShieldPulses(std::shared_ptr<AnodeRows const> rows);

    std::vector<Bytes> tables() const override { return table_list(rows_->facts, shares()); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    std::vector<float> const& shares() const { return rows_->anode->shield_shares; }
    /// \param heights those of one segment's ticks, which start as zeros
    void measure(std::span<Row const> rows, int segment, std::span<float> heights) const;
};

} // namespace wirespeed::steps
