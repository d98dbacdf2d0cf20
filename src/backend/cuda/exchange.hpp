#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/frame_layout.hpp"
#include "backend/cuda/lanes.hpp"
#include "backend/cuda/timeline.hpp"

namespace wirespeed::cuda {

/// The pinned memory through which one frame goes to the card, and its result comes back.
class Exchange final : public Workspace {
  public:
    /// Makes room, and takes in all of the job that the card cannot fetch by itself. It needs no stream.
    void prepare(Plan const& plan, FrameJob const& job);

    /// These two queue the copies.
    /// \param copier  may be null
    void send(cudaStream_t stream, FrameLayout const& layout, Buffer const& arena, Copier* copier);
    void receive(cudaStream_t stream, MaskWord const* rois, RowReport const* reports);

    PackedCharge wait();

    Timeline& timeline() { return timeline_; }

  private:
    void write_header(Plan const& plan, std::span<int const> source_rows);
    void stage_samples();
    void copy_samples_to(void* target, cudaStream_t stream) const;

    DeviceEvent finished_ = new_event();
    Timeline timeline_;
    EventSink* events_ = nullptr;
    Samples adc_;
    Buffer staged_; ///< the samples, if they came in pageable memory
    Buffer header_;
    std::size_t header_bytes_ = 0;
    Buffer rois_;
    Buffer reports_;
    Buffer charge_; ///< the card writes straight into it, since only the card knows how much there is
    PackedCharge result_{};
};

} // namespace wirespeed::cuda
