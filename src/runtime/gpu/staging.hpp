#pragma once

#include "runtime/gpu/lanes.hpp"
#include "runtime/gpu/timeline.hpp"
#include "runtime/layout.hpp"

#include <cstddef>
#include <memory>
#include <vector>

namespace wirespeed::gpu {

/// The pinned memory through which one frame goes to the card, and its result comes back.
class Staging final : public Workspace {
  public:
    explicit Staging(Driver& driver);

    /// Makes room, and takes in all of the job that the card cannot fetch by itself. It needs no stream.
    void prepare(Chain const& chain, FrameJob const& job, FrameShape const& shape);

    /// These two queue the copies.
    /// \param copy_stream  may be null
    void send(Queue const& queue, Layout const& layout, CopyStream* copy_stream);
    void receive(Queue const& queue, Layout const& layout);

    PackedCharge wait();

    /// As kernels are given it; the header has the offset.
    void* charge_buffer() const { return charge_place_.buffer; }
    Timeline& timeline() { return timeline_; }

  private:
    /// Some of the samples, on their way to the card.
    struct Transfer {
        std::byte const* source;
        Offset target; ///< from the start of the samples there
        Copy2d shape;
    };

    void write_lists(FrameJob const& job, FrameShape const& shape);
    void list_packets(PackedSamples const& packed, PlacedPacket* placed);
    void pin_transfers(std::size_t room);

    Driver& driver_;
    std::unique_ptr<Event> finished_;
    Timeline timeline_;
    EventSink* events_ = nullptr;

    Samples adc_;
    std::vector<Transfer> transfers_;
    Buffer pinned_samples_; ///< if they came in pageable memory
    Buffer lists_;

    Buffer rois_;
    Buffer reports_;
    Buffer findings_;
    std::unique_ptr<ChargeBuffer> charge_;
    Address charge_place_{};
    PackedCharge result_{};
};

/// Room for the charge of a frame that is all ROI.
std::size_t charge_bytes(Chain const& chain);

} // namespace wirespeed::gpu
