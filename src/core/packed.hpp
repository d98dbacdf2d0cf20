#pragma once

#include "core/buffer.hpp"
#include "core/frame.hpp"

#include <vector>

namespace wirespeed {

/// Consecutive ticks of 64 consecutive rows, as the front end sends them: each tick is a line of 112 bytes, in which
/// row r has bits 14r to 14r + 13.
struct Packet {
    static constexpr int rows = 64;
    static constexpr int most_ticks = 64;
    static constexpr int sample_bits = 14;
    static constexpr std::size_t line_bytes = rows * sample_bits / 8;

    int block;          ///< among the PackedSamples'
    std::size_t offset; ///< bytes from the start of the block to the first line; a multiple of 4
    int first_row;      ///< a multiple of `rows`
    int first_tick;
    int ticks;
};

/// Borrows samples, [row][tick], that are still packed in the DAQ's fragments. Samples that no packet holds count as
/// masked. In the frame's list of channels, -1 stands for a row that is not used.
struct PackedSamples {
    int rows = 0; ///< a multiple of `Packet::rows`
    int ticks = 0;
    std::vector<Bytes> blocks; ///< in host memory
    std::vector<Packet> packets;

    Bytes bytes_of(Packet const& packet) const
    {
        return blocks[packet.block].subspan(packet.offset, packet.ticks * Packet::line_bytes);
    }

    /// \param first, count  multiples of `Packet::rows`
    PackedSamples row_range(int first, int count) const;
    PackedSamples tick_range(int first, int count) const;

    /// The ticks of the frame's channels that no packet holds, sorted. Refuses packets that overlap, or that lie
    /// outside the frame or their blocks.
    std::vector<MaskedSpan> gaps(FrameInfo const& info) const;
};

} // namespace wirespeed
