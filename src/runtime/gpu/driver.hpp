#pragma once

#include "runtime/device.hpp"
#include "runtime/devices.hpp"
#include "runtime/frame_job.hpp"
#include "runtime/gpu/narrow_tile.hpp"
#include "runtime/gpu/stream.hpp"
#include "runtime/gpu/tensors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>

namespace wirespeed::gpu {

/// A batch of unnormalised transforms.
struct FftShape {
    enum Kind { real_forward, real_inverse, forward, inverse };

    /// In elements: from one sample of a transform to the next, and from one transform to the next.
    struct Layout {
        int stride;
        int distance;
        bool operator==(Layout const&) const = default;
    };

    Kind kind;
    int length;
    int batch;
    Layout input;
    Layout output;

    bool operator==(FftShape const&) const = default;
};

class Fft {
  public:
    virtual ~Fft() = default;
    virtual std::size_t work_size() const = 0;
    /// A real inverse may overwrite its source. A complex transform may be in place.
    virtual void run(Queue const& queue, Offset source, Offset target, Offset work) const = 0;
};

/// What a kernel needs to run a convolution with kernels/narrow.cl, and merge work of its own with it.
struct NarrowLaunch {
    NarrowPass pass;
    Grid grid;
    void* weights; ///< its other buffer
};

/// A convolution across all channels, with its step's bias, addend and activation.
class Convolution {
  public:
    virtual ~Convolution() = default;
    virtual std::size_t scratch_size(Schedule::Step const& /*step*/) const { return 0; }
    virtual void run(Tensors const& tensors, Schedule::Step const& step) const = 0;
    /// Nothing if it runs in another way.
    virtual std::optional<NarrowLaunch> narrow(Tensors const& /*tensors*/, Schedule::Step const& /*step*/) const
    {
        return std::nullopt;
    }
};

/// Where kernels write one frame's result. Only the card knows how much of it there will be.
class ResultBuffer {
  public:
    virtual ~ResultBuffer() = default;
    virtual Address reserve(std::size_t bytes) = 0;
    /// Its first bytes on the host, once the frame has finished.
    virtual std::byte const* fetch(std::size_t bytes) = 0;
};

/// Work that is the same each time for one arena. A driver may keep it as a graph, which is quicker to start.
class GraphCache {
  public:
    virtual ~GraphCache() = default;

    /// Puts the work on the first stream. It may give parts to any others, if the first then waits for them.
    using Enqueue = std::function<void(std::span<Stream* const>)>;

    virtual bool has_branches() const { return false; }
    virtual void run(Stream& stream, void const* /*arena*/, Enqueue const& enqueue) { enqueue(std::array{&stream}); }
};

/// What a driver may choose its way of convolving by, besides the layer.
struct NetworkFacts {
    bool is_half;
    int most_outputs; ///< of any convolution across all channels
};

struct CardFacts {
    DeviceInfo info;
    std::string pci_address;            ///< empty if it is not known
    bool has_halves = false;            ///< whether its kernels are also built for tensors of halves
    bool has_one_address_space = false; ///< so that any byte on the card lies at some offset from an arena
    int block_size = 0;                 ///< threads, as its kernels were built
    std::size_t shared_bytes = 0;
    std::size_t largest_allocation = 0;
};

/// All that the work on a GPU needs from a vendor's runtime, for one card. It must outlive what it makes.
/// Memory, streams and events may be asked for by any thread; the rest is used by one at a time.
class Driver {
  public:
    virtual ~Driver() = default;

    virtual CardFacts const& facts() const = 0;
    /// Lets this thread use the card, for as long as the result lives.
    [[nodiscard]] virtual std::shared_ptr<void> enter() const { return nullptr; }

    /// As `GpuSettings::is_sole_user` allows.
    virtual void trim() {}

    virtual std::pmr::memory_resource* device_memory() = 0;
    /// Host memory that the card copies to and from by itself.
    virtual std::pmr::memory_resource* pinned_memory() = 0;
    virtual bool is_pinned(void const* data) const = 0;
    /// All that the process holds on the card, apart from ResultBuffers. The runtime's own share is an estimate.
    virtual std::size_t held_bytes() const = 0;
    /// What a ResultBuffer of `bytes` takes from the card.
    virtual std::size_t result_footprint(std::size_t bytes) const = 0;

    virtual std::unique_ptr<Stream> new_stream() = 0;
    virtual std::unique_ptr<Event> new_event() = 0;
    virtual std::unique_ptr<ResultBuffer> new_result_buffer() = 0;
    virtual std::unique_ptr<GraphCache> new_graph_cache() { return std::make_unique<GraphCache>(); }
    virtual std::unique_ptr<Fft> new_fft(FftShape const& shape) = 0;

    /// As LoweringOptions has it.
    virtual Gathering gathers(layer::Convolution const& shape, int in_channels, int sources,
                              NetworkFacts network) const = 0;
    virtual std::unique_ptr<Convolution> new_convolution(Program::Step const& step, NetworkFacts network) = 0;

    /// As Device has it.
    virtual CardArrays* arrays() { return nullptr; }
};

/// Sixteen bytes, as NVML writes them.
inline std::string nvidia_uuid(Bytes bytes)
{
    auto const part = [&](std::size_t first, std::size_t count) {
        return fmt::format(
            "{:02x}", fmt::join(std::span(reinterpret_cast<unsigned char const*>(bytes.data()) + first, count), ""));
    };
    return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

} // namespace wirespeed::gpu
