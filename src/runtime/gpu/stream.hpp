#pragma once

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/scope.hpp"
#include "runtime/gpu/kernels/arguments.hpp"

#include <string_view>
#include <type_traits>

namespace wirespeed::gpu {

/// A byte in the card's memory. `buffer` is the data of a Buffer there, which in OpenCL is a handle and no address.
struct Address {
    void* buffer;
    Offset offset = 0;
};

/// The shape of a copy between a host array that may have gaps and one on the card that has none, or the reverse.
struct Copy2d {
    std::size_t line_bytes;
    std::size_t lines = 1;
    std::size_t source_pitch = 0;

    bool is_dense() const { return lines == 1 || source_pitch == line_bytes; }
    std::size_t bytes() const { return lines * line_bytes; }
};

/// The blocks of a launch. Rows go along the only axis that has no small limit.
struct Grid {
    int rows;
    int parts = 1;   ///< of each row
    int threads = 0; ///< in a block; 0 for the device's `block_size`
    std::size_t shared_bytes = 0;
};

/// One run of a kernel, as kernels/dialect.hpp describes it.
struct Launch {
    std::string_view kernel;
    bool is_half; ///< whether its tensors are
    Grid grid;
    void* arena;
    void* other;
    Bytes arguments;
};

/// A moment in a stream. One that was never marked has passed.
class Event {
  public:
    virtual ~Event() = default;
    virtual void wait() = 0;
    /// The same, but for a while it keeps its core busy, if that gives an earlier start than waking up.
    virtual void wait_eagerly() { wait(); }
    /// By the card's clock, once both have passed.
    virtual Clock::duration since(Event const& earlier) const = 0;
};

/// Work for the card, done in order. Each call but the last only queues it.
class Stream {
  public:
    virtual ~Stream() = default;

    virtual void launch(Launch const& launch) = 0;
    virtual void copy(Address source, Address target, std::size_t bytes) = 0;
    virtual void send(void const* source, Address target, Copy2d shape) = 0;
    virtual void fetch(Address source, void* target, Copy2d shape) = 0;

    virtual void record(Event& event) = 0;
    /// Holds back later work until another stream has reached `event`.
    virtual void wait_for(Event const& event) = 0;
    virtual void synchronise() = 0;
};

/// A thread for each column of each row.
constexpr Grid grid_over(int rows, int columns, int block_size)
{
    return {rows, divide_up(columns, block_size)};
}

/// A stream, with the buffers that one frame's kernels work in.
struct Queue {
    Stream& stream;
    void* arena;
    void* tables;
    void* result;
    int block_size;
    bool is_half = false;

    Address at(Offset offset) const { return {arena, offset}; }
    Grid over(int rows, int columns) const { return grid_over(rows, columns, block_size); }

    template <class Arguments>
    void launch(Kernel<Arguments> kernel, Grid grid, std::type_identity_t<Arguments> const& arguments,
                void* other) const
    {
        grid.threads = grid.threads > 0 ? grid.threads : block_size;
        stream.launch({kernel.name, is_half, grid, arena, other, std::as_bytes(std::span(&arguments, 1))});
    }

    template <class Arguments>
    void launch(Kernel<Arguments> kernel, Grid grid, std::type_identity_t<Arguments> const& arguments) const
    {
        launch(kernel, grid, arguments, tables);
    }
};

/// \param pitch  in elements
template <class Element>
constexpr Pitched pitched(Offset start, int rows, int columns, int pitch)
{
    return {start, sizeof(Element) * pitch, rows, columns};
}

constexpr Pitched row_range(Pitched const& array, int first, int count)
{
    return {array.start + first * array.pitch, array.pitch, count, array.columns};
}

} // namespace wirespeed::gpu
