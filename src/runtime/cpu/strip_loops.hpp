#pragma once

#include "network/activation.hpp"

#include <cstddef>

/// The inner loops of NarrowConvolution. They count in *words* of 32 bits, which hold one float or two Bfloats.
namespace wirespeed::cpu {

enum class Instructions { avx2, avx512, avx512_bfloat };

/// Whether this processor has them.
bool is_supported(Instructions instructions);

constexpr int elements_per_word(Instructions instructions)
{
    return instructions == Instructions::avx512_bfloat ? 2 : 1;
}

/// Some neighbouring pixels of one row of a convolution's output.
struct Strip {
    static constexpr int overreach = 15; ///< words after a line's last that may be read, though they count for nothing

    float const* input; ///< the first word that the first pixel reads
    std::ptrdiff_t line_pitch;
    int lines;
    int reach;            ///< words that a pixel reads in each line
    float const* weights; ///< [line][word][channel]
    float const* bias;
    float const* addend;      ///< a row; null if there is none
    int const* addend_places; ///< in that row, for each pixel
    Activation activation;    ///< only its limits count
    float* output;
};

struct StripLoop {
    void (*run)(Strip const&) = nullptr;
    int pixels = 0;
};

/// It is empty unless both numbers are 16, 32 or 64.
/// \param pitch  elements of the input, from one pixel of the output to the next
StripLoop strip_loop(Instructions instructions, int channels, int pitch);

} // namespace wirespeed::cpu
