#pragma once

#include "core/buffer.hpp"
#include "network/program.hpp"
#include "network/schedule.hpp"

#include <bit>
#include <cstdint>
#include <vector>

namespace wirespeed::cpu {

/// The upper half of a float's bits.
using Bfloat = std::uint16_t;

inline Bfloat to_bfloat(float value)
{
    auto const bits = std::bit_cast<std::uint32_t>(value);
    return static_cast<Bfloat>((bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U); // to the nearest, or else the even
}

inline float from_bfloat(Bfloat value)
{
    return std::bit_cast<float>(std::uint32_t{value} << 16U);
}

/// A convolution of few channels between tensors of bfloat16, by our own loop for AVX-512. It reads and writes them in
/// place, with its addend and its activation. Through oneDNN, such layers spend as long on copies as on sums.
class BfloatConvolution {
  public:
    /// Whether this processor has the instructions, and the step is one that it can do.
    static bool suits(Program const& program, Program::Step const& step);

    explicit BfloatConvolution(layer::Convolution const& layer);

    /// Makes one row of the step's output. Thread-safe, given separate `scratch`.
    void run(Schedule::Step const& step, int y, Bfloat* arena, Buffer& scratch) const;

  private:
    /// A layer of under 16 channels makes several pixels at once, as one *group* of 16.
    int group_pixels_;
    int channels_; ///< of a group
    int pitch_;    ///< elements of the input, from one group to the next
    int reach_;    ///< elements of one row of the input that a group reads
    Extent kernel_;
    Extent stride_;
    Extent padding_;
    Buffer weights_; ///< [row of the kernel][pair of elements][channel][2]
    std::vector<float> bias_;
};

} // namespace wirespeed::cpu
