#pragma once

#include "backend/cuda/fft.hpp"
#include "backend/cuda/runtime.hpp"
#include "core/recent_cache.hpp"
#include "plan/plan.hpp"

#include <map>
#include <memory>
#include <tuple>
#include <vector>

namespace wirespeed::cuda {

/// A plan's tables and transforms on the current card.
class LoadedPlan {
  public:
    struct Plane {
        Buffer padded_rows; ///< as FilteredSpectra has them
        std::vector<Buffer> kernels;
        std::map<std::string, Buffer> filters;
        std::vector<Buffer> slicings;
        Buffer cell_starts; ///< of the plane before this one, if this one needs coincidences
        Buffer cell_partners;
        Buffer board_rows;
        Buffer board_of_row;
        Buffer sorting;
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

    explicit LoadedPlan(std::shared_ptr<Plan const> plan);

    Plan const& plan() const { return *plan_; }
    Plane const& plane(int index) const { return planes_[index]; }
    Transforms transforms(int plane, int slices) const;

    /// Elements from one row to the next, rounded up so that every row starts a cache line.
    int waveform_pitch() const { return round_up(plan_->length, 32); }
    int spectrum_pitch() const { return round_up(spectrum_bins(plan_->length), 16); }
    int kept_pitch() const { return round_up(plan_->bins, 16); }
    int slice_pitch() const { return round_up(slice_count(plan_->length), 32); }

  private:
    using FftKey = std::tuple<cufftType, int, int, int, int, int>;

    std::shared_ptr<Plan const> plan_;
    PerPlane<Plane> planes_;
    mutable RecentCache<FftKey, Fft const> ffts_{48};
};

} // namespace wirespeed::cuda
