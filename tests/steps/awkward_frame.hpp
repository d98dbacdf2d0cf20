#pragma once

#include "runtime/frame_job.hpp"
#include "steps/anode_plan.hpp"
#include "support/packing.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace wirespeed::test {

enum class Storage { c_int16, fortran_int16, c_float, fortran_float, packed };

/// A frame whose rows are shuffled, with two of the anode's missing, strangers among them, and gaps between lines.
/// If it has masks, they are of all sizes, and what lies under them would show in any result that used it.
class AwkwardFrame {
  public:
    AwkwardFrame(int rows, int ticks, Storage storage, bool has_masks);

    FrameJob job(Taps* dump) const;

    /// Absent, masked or live.
    std::vector<int> statuses(AnodePlan::Plane const& plane) const;
    /// NaN where a live row is masked, and zeros in any other row.
    Matrix<double> samples(AnodePlan::Plane const& plane) const;

  private:
    void add_faults(Matrix<std::int16_t>& adc) const;
    void add_masks();
    void store(Matrix<std::int16_t> const& adc, Storage storage);

    FrameJob job_;
    Matrix<std::uint8_t> masked_; ///< [row as given][tick]
    std::vector<std::int16_t> integers_;
    std::vector<float> floats_;
    Samples samples_;
    std::optional<PackedCopy> packed_;
};

} // namespace wirespeed::test
