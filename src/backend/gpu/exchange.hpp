#pragma once

#include "backend/backend.hpp"
#include "backend/gpu/frame_layout.hpp"
#include "backend/gpu/lanes.hpp"
#include "backend/gpu/timeline.hpp"

namespace wirespeed::gpu {

/// The pinned memory through which one frame goes to the card, and its result comes back.
class Exchange final : public Workspace {
  public:
    explicit Exchange(Driver& driver);

    /// Makes room, and takes in all of the job that the card cannot fetch by itself. It needs no stream.
    void prepare(Plan const& plan, FrameJob const& job);

    /// These two queue the copies.
    /// \param copier  may be null
    void send(Queue const& queue, FrameLayout const& layout, Copier* copier);
    void receive(Queue const& queue, Offset rois, Offset reports);

    PackedCharge wait();

    /// As kernels are given it; the header has the offset.
    void* charge_buffer() const { return charge_place_.buffer; }
    Timeline& timeline() { return timeline_; }

  private:
    void write_row_order(Plan const& plan, std::span<int const> source_rows);
    void write_header(FrameLayout const& layout);
    void stage_samples();

    Driver& driver_;
    std::unique_ptr<Marker> finished_;
    Timeline timeline_;
    EventSink* events_ = nullptr;
    Samples adc_;
    Buffer staged_; ///< the samples, if they came in pageable memory
    Buffer header_;
    std::size_t header_bytes_ = 0;
    Buffer rois_;
    Buffer reports_;
    std::unique_ptr<ChargeBuffer> charge_;
    Place charge_place_{};
    PackedCharge result_{};
};

} // namespace wirespeed::gpu
