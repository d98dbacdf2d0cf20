#include "runtime/cuda/arrays.hpp"

#include "runtime/cuda/array_kernels.hpp"
#include "runtime/cuda/stream.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::cuda {
namespace {

/// All its work goes into the default stream, and so after the caller's.
class Arrays final : public CardArrays {
  public:
    explicit Arrays(int index) : index_(index), pinned_(index), results_(std::make_shared<Results>(index)) {}

    int card() const override { return index_; }

    void await_caller() override
    {
        OnDevice const current(index_);
        finish("waiting for the caller's samples");
    }

    std::shared_ptr<float> dense(ChargeFrame const& frame) override
    {
        OnDevice const current(index_);
        std::size_t const bytes = sizeof(float) * frame.rows() * frame.ticks;
        auto const result = std::make_shared<Result>(Result{results_, Buffer(bytes, &results_->recycled)});
        check(cudaMemsetAsync(result->samples.data(), 0, bytes, cudaStreamLegacy), "laying out the charge");

        std::size_t const roi_bytes = sizeof(PlacedRoi) * frame.rois.size();
        Buffer const staged(roi_bytes + sizeof(float) * frame.charge.size(), &staging_);
        if (!frame.rois.empty()) {
            std::span const rois(staged.as<PlacedRoi>(), frame.rois.size());
            for (std::int32_t index = 0, start = 0; Roi const &roi : frame.rois) {
                rois[index++] = {roi, std::exchange(start, start + roi.ticks)};
            }
            std::ranges::copy(frame.charge, staged.as<float>(roi_bytes));
            spread_rois(cudaStreamLegacy, rois, staged.as<float>(roi_bytes), result->samples.as<float>(), frame.ticks);
        }
        finish("laying out the charge");
        return {result, result->samples.as<float>()};
    }

  private:
    /// The caller's arrays, which a memory budget does not count.
    struct Results {
        explicit Results(int index) : card(index) {}

        CardMemory card;
        RecyclingMemory recycled{&card};
    };

    struct Result {
        std::shared_ptr<Results> memory;
        Buffer samples;
    };

    static void finish(std::string_view action)
    {
        check(cudaGetLastError(), action);
        check(cudaStreamSynchronize(cudaStreamLegacy), action);
    }

    int index_;
    PinnedMemory pinned_;
    RecyclingMemory staging_{&pinned_};
    std::shared_ptr<Results> results_;
};

} // namespace

std::unique_ptr<CardArrays> new_arrays(int index)
{
    return std::make_unique<Arrays>(index);
}

} // namespace wirespeed::cuda
