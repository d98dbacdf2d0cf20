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

    /// Queues the copies to the card.
    /// \param copy_stream  may be null; its landing is in use until the last step that reads `sent_samples` has run
    void send(Queue const& queue, Layout const& layout, CopyStream* copy_stream);
    /// Once all the frame's work is in the stream.
    void mark_end(Stream& stream) { stream.record(*finished_); }

    /// \param is_eager  as in `Event::wait_eagerly`
    PackedCharge wait(bool is_eager);

    /// As kernels are given it; the header has the offset.
    void* result_buffer() const { return result_place_.buffer; }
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
    void note_samples(Queue const& queue, Address place);
    void transfer(Stream& stream, Address samples, Address lists, std::size_t list_bytes) const;

    Driver& driver_;
    std::unique_ptr<Event> finished_;
    Timeline timeline_;
    EventSink* events_ = nullptr;

    Samples adc_;
    std::vector<Transfer> transfers_;
    Buffer pinned_samples_; ///< if they came in pageable memory
    Buffer lists_;

    std::unique_ptr<ResultBuffer> result_;
    Address result_place_{};
    int rows_ = 0;
    int segments_ = 0;
    int outputs_ = 0;
};

/// What a CopyStream needs for such a frame.
std::size_t landing_bytes(FrameShape const& shape);

/// Room for the result of a frame that is all ROI.
std::size_t most_result_bytes(Chain const& chain);

} // namespace wirespeed::gpu
