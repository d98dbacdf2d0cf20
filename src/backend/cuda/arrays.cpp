#include "backend/cuda/arrays.hpp"

#include "backend/cuda/array_kernels.hpp"
#include "backend/cuda/stream.hpp"
#include "backend/gpu/frame_layout.hpp"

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

    bool are_finite(Samples const& samples) override
    {
        if (samples.type != SampleType::float32 || samples.rows == 0) {
            return true;
        }
        OnDevice const current(index_);
        gpu::Strip const strip = gpu::strip_of(samples);
        Buffer const found(sizeof(int), &staging_);
        *found.as<int>() = 0;
        seek_non_finite(cudaStreamLegacy, static_cast<float const*>(samples.data), static_cast<int>(strip.lines),
                        static_cast<int>(strip.line_bytes / sizeof(float)),
                        static_cast<std::ptrdiff_t>(strip.source_pitch / sizeof(float)), found.as<int>());
        finish("checking the samples");
        return *found.as<int>() == 0;
    }

    void download(Samples const& source, Samples const& target) override
    {
        OnDevice const current(index_);
        copy_strip(cudaStreamLegacy, source.data, const_cast<void*>(target.data), gpu::strip_of(source));
        finish("fetching the samples");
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
