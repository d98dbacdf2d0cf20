#pragma once

#include "backend/gpu/kernels/arguments.hpp"
#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/scope.hpp"

#include <string_view>

namespace wirespeed::gpu {

/// A byte in the card's memory. `buffer` is the data of a Buffer there, which in OpenCL is a handle and no address.
struct Place {
    void* buffer;
    Offset offset = 0;
};

/// The shape of a copy between a host array that may have gaps and one on the card that has none, or the reverse.
struct Strip {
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
class Marker {
  public:
    virtual ~Marker() = default;
    virtual void wait() = 0;
    /// By the card's clock, once both have passed.
    virtual Clock::duration since(Marker const& earlier) const = 0;
};

/// Work for the card, done in order. Each call but the last only queues it.
class Stream {
  public:
    virtual ~Stream() = default;

    virtual void launch(Launch const& launch) = 0;
    virtual void clear(Place target, std::size_t bytes) = 0;
    virtual void copy(Place source, Place target, std::size_t bytes) = 0;
    virtual void send(void const* source, Place target, Strip strip) = 0;
    virtual void fetch(Place source, void* target, Strip strip) = 0;

    virtual void mark(Marker& marker) = 0;
    /// Holds back later work until another stream has reached `marker`.
    virtual void await(Marker const& marker) = 0;
    virtual void synchronise() = 0;
};

/// A stream, with the arena that its kernels work in.
struct Queue {
    Stream& stream;
    void* arena;
    int block_size;
    bool is_half = false;

    Place at(Offset offset) const { return {arena, offset}; }

    /// A thread for each column of each row.
    Grid over(int rows, int columns) const { return {rows, divide_up(columns, block_size)}; }
    Grid over(Lines const& lines) const { return over(lines.rows, lines.columns); }

    template <class Arguments>
    void launch(std::string_view kernel, Grid grid, Arguments const& arguments, void* other) const
    {
        grid.threads = grid.threads > 0 ? grid.threads : block_size;
        stream.launch({kernel, is_half, grid, arena, other, std::as_bytes(std::span(&arguments, 1))});
    }

    template <class Arguments>
    void launch(std::string_view kernel, Grid grid, Arguments const& arguments) const
    {
        launch(kernel, grid, arguments, arena);
    }
};

/// \param pitch  in elements
template <class Element>
constexpr Lines lines_of(Offset start, int rows, int columns, int pitch)
{
    return {start, sizeof(Element) * pitch, rows, columns};
}

constexpr Lines row_range(Lines const& lines, int first, int count)
{
    return {lines.start + first * lines.pitch, lines.pitch, count, lines.columns};
}

} // namespace wirespeed::gpu
