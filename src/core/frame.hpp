#pragma once

#include "core/matrix.hpp"

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wirespeed {

/// Ticks of one channel that are not to be trusted. They count as `first_tick` does, not from the first column.
struct MaskedSpan {
    std::int32_t channel;
    std::int32_t first_tick;
    std::int32_t end_tick; ///< one past the last

    auto operator<=>(MaskedSpan const&) const = default;
};

struct ChannelMask {
    std::string name; ///< such as "bad"
    std::vector<MaskedSpan> spans;

    bool operator==(ChannelMask const&) const = default;
};

/// All that describes a readout besides its samples. Column j lies at `time_ns + (first_tick + j) * tick_ns`.
struct FrameInfo {
    int number = 0;
    double time_ns = 0;
    double tick_ns = 500;
    int first_tick = 0;
    std::vector<std::int32_t> channels; ///< one for each row
    std::vector<ChannelMask> masks;

    bool operator==(FrameInfo const&) const = default;
};

enum class SampleType { int16, float32 };

constexpr std::size_t size_of(SampleType type)
{
    return type == SampleType::int16 ? sizeof(std::int16_t) : sizeof(float);
}

/// Borrows dense samples, [row][tick], in either array order: one of the two strides is 1.
struct Samples {
    void const* data = nullptr;
    SampleType type = SampleType::int16;
    int rows = 0;
    int ticks = 0;
    std::ptrdiff_t row_stride = 0; ///< in samples
    std::ptrdiff_t tick_stride = 0;
    /// The number of the CUDA card in whose memory `data` lies; -1 for the host's. Only a Processor takes the former.
    int card = -1;

    bool is_on_card() const { return card >= 0; }

    static Samples of(MatrixView<std::int16_t const> rows);
    static Samples of(MatrixView<float const> rows);

    Samples row_range(int first, int count) const;
    Samples tick_range(int first, int count) const;

    /// One sample, for code that is not in a hurry.
    float at(int row, int tick) const;

    /// Returns `use(data)`, with `data` as a pointer to its real type.
    template <class Use>
    decltype(auto) visit(Use const& use) const
    {
        return type == SampleType::int16 ? use(static_cast<std::int16_t const*>(data))
                                         : use(static_cast<float const*>(data));
    }
};

/// A region of interest: consecutive ticks of one row in which there is charge.
struct Roi {
    std::int32_t row;
    std::int32_t first_tick; ///< a column of the frame
    std::int32_t ticks;

    bool operator==(Roi const&) const = default;
};

/// A frame of charge, held as its regions of interest. Every other sample is zero.
struct ChargeFrame {
    FrameInfo info; ///< its channels ascend
    int ticks = 0;
    std::vector<Roi> rois;         ///< ordered by row, then by tick
    std::vector<float> charge;     ///< electrons per tick: the samples of `rois`, one after another
    std::vector<float> thresholds; ///< electrons per tick: where each row's first ROIs were cut; or empty

    std::vector<std::string> warnings; ///< why the result may be wrong

    // These two are empty, unless `Options::wiener` asks for them.
    std::vector<float> wiener; ///< as `charge`, but under the sharper Wiener filter
    std::vector<float> noise;  ///< electrons per tick: each row's RMS under the filter that finds ROIs; 0 if masked

    int rows() const { return static_cast<int>(info.channels.size()); }
    bool has_wiener() const { return !noise.empty(); }

    /// Appends some of another frame's `charge`, and of its `wiener`.
    void append_samples(ChargeFrame const& source, std::size_t first, std::size_t count);

    /// Writes every sample of `dense`, which is [row][tick].
    void fill(MatrixView<float> dense) const;
    Matrix<float> dense() const;

    bool operator==(ChargeFrame const&) const = default;
};

} // namespace wirespeed
