#pragma once

#include "backend/gpu/driver.hpp"
#include "core/recent_cache.hpp"
#include "plan/plan.hpp"

#include <map>
#include <memory>
#include <vector>

namespace wirespeed::gpu {

/// A plan's tables and transforms on a card.
class LoadedPlan {
  public:
    /// Places in `tables()`.
    struct Plane {
        Offset padded_rows = 0; ///< where each row is among the padded ones
        std::vector<Offset> kernels;
        std::map<std::string, Offset> filters;
        std::vector<Offset> slicings;
        Offset cell_starts = 0; ///< of the plane before this one, if this one needs coincidences
        Offset cell_partners = 0;
        Offset board_rows = 0;
        Offset board_of_row = 0;
        Offset sorting = 0;
    };

    /// The transforms of one plane's frames of one number of slices. Those that its slicings do not need are null.
    struct Transforms {
        using Pointer = std::shared_ptr<Fft const>;

        Pointer forward;             ///< of the padded rows
        std::vector<Pointer> across; ///< for each group; it keeps only the plan's bins
        std::vector<Pointer> back_across;
        Pointer inverse;
        Pointer folded_inverse;
        Pointer cropped_forward; ///< for spectral slices
        Pointer cropped_inverse;
        std::size_t work_size = 0;
    };

    LoadedPlan(Driver& driver, std::shared_ptr<Plan const> plan);

    Plan const& plan() const { return *plan_; }
    Driver& driver() const { return driver_; }
    void* tables() const { return tables_.data(); }
    Plane const& plane(int index) const { return planes_[index]; }
    Transforms transforms(int plane, int slices) const;

    /// Elements from one row to the next, rounded up so that every row starts a cache line.
    int waveform_pitch() const { return round_up(plan_->length, 32); }
    int spectrum_pitch() const { return round_up(spectrum_bins(plan_->length), 16); }
    int kept_pitch() const { return round_up(plan_->bins, 16); }
    int slice_pitch() const { return round_up(slice_count(plan_->length), 32); }

  private:
    Driver& driver_;
    std::shared_ptr<Plan const> plan_;
    PerPlane<Plane> planes_;
    Buffer tables_;
    mutable RecentCache<FftShape, Fft const> ffts_{48};
};

} // namespace wirespeed::gpu
