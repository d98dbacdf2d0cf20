#pragma once

#include "core/recent_cache.hpp"
#include "runtime/gpu/inputs.hpp"
#include "runtime/gpu/network.hpp"
#include "runtime/gpu/tables.hpp"
#include "runtime/layout.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace wirespeed::gpu {

/// What the frames on one card share. One thread at a time may use it.
struct Resources {
    Driver& driver;
    std::optional<Network> network;
    RecentCache<FftShape, Fft const> ffts{64};
    bool checks_writes = false; ///< as GpuSettings has it
};

/// Puts some of a frame's work into its stream. It neither allocates nor waits, unless ONNX Runtime has the network.
using Command = std::function<void(Queue const&)>;

/// Takes down one step's commands for one shape of frame. A step is recorded more than once, since the arena can be
/// laid out only when the scratch of all steps is known.
class Recorder {
  public:
    /// \param network_room  bytes that a network should keep within
    Recorder(Resources& resources, Tables const& tables, Layout const& layout, int step, std::size_t network_room)
        : resources_(resources), tables_(tables), layout_(layout), step_(step), network_room_(network_room)
    {
    }

    FrameShape const& shape() const { return layout_.shape(); }
    CardFacts const& card() const { return resources_.driver.facts(); }
    bool uses_halves() const { return resources_.network && resources_.network->is_half(); }

    template <class T>
    Pitched operator[](Array<T> const& array) const
    {
        return pitched<T>(layout_.offset(array, step_) + array.start(), array.rows(), array.columns(), array.pitch());
    }
    FrameLists lists() const { return place_lists(shape(), (*this)[sent_lists(shape())].start); }

    /// In the kernels' other buffer.
    template <class Range>
    Offset table(Range const& values) const
    {
        return tables_.find(std::as_bytes(std::span(values)));
    }

    /// An array that lasts until the step ends.
    template <class T>
    Pitched scratch(int rows, int columns, int pitch = 0)
    {
        pitch = std::max(pitch, columns);
        return pitched<T>(take_scratch(sizeof(T) * rows * pitch), rows, columns, pitch);
    }

    /// A thread for each column of each row.
    Grid over(int rows, int columns) const { return grid_over(rows, columns, card().block_size); }
    Grid over(Pitched const& array) const { return over(array.rows, array.columns); }

    /// A few threads for each row, so that all rows fit on the card at once. They cannot use the functions of block.cl.
    Grid small_blocks(int rows, int threads = 64) const { return {rows, 1, std::min(threads, card().block_size)}; }

    template <class Arguments>
    void launch(Kernel<Arguments> kernel, Grid grid, std::type_identity_t<Arguments> const& arguments)
    {
        add([=](Queue const& queue) { queue.launch(kernel, grid, arguments); });
    }

    /// Transforms in time, of each row of `source`, to `target`. An inverse one may overwrite its source.
    void real_forward(int length, Pitched const& source, Pitched const& target);
    void real_inverse(int length, Pitched const& source, Pitched const& target);
    /// A complex transform down each column, in place.
    void across_rows(FftShape::Kind direction, Pitched const& array);

    /// Between two arrays of one shape and pitch.
    void copy(Pitched const& source, Pitched const& target);
    void add(Command command) { commands_.push_back(std::move(command)); }

    /// The network for an image of rows by slices, with its memory in the step's scratch.
    PlacedNetwork place_network(Extent image);

    /// What has been recorded, and what it needs.
    std::vector<Command> commands() && { return std::move(commands_); }
    std::size_t scratch_bytes() const { return scratch_bytes_ + fft_work_bytes_; }
    std::size_t network_bytes() const { return network_bytes_; }

  private:
    Offset take_scratch(std::size_t bytes);
    void transform(FftShape const& shape, Offset source, Offset target);

    Resources& resources_;
    Tables const& tables_;
    Layout const& layout_;
    int step_;
    std::size_t network_room_;
    std::vector<Command> commands_;
    std::size_t scratch_bytes_ = 0;
    std::size_t network_bytes_ = 0;
    std::size_t fft_work_bytes_ = 0;
    /// The step's transforms share one work area, which lies behind the rest of its scratch, however that grows.
    std::shared_ptr<Offset> fft_work_ = std::make_shared<Offset>(layout_.scratch_offset(step_));
};

/// A chain's commands for frames of one shape, and the arena that they need.
struct Recording {
    /// It runs the network in bands of rows to keep within `most_bytes`, but may still need more.
    Recording(Resources& resources, Chain const& chain, Tables const& tables, FrameShape const& shape,
              std::size_t most_bytes);

    Layout layout;
    std::vector<std::vector<Command>> commands; ///< for each step of the layout
    std::unique_ptr<GraphCache> graphs;
};

} // namespace wirespeed::gpu
