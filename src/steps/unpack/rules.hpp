#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// As Packet has them. A line is read as words of 32 bits.
enum { packet_rows = 64, packet_ticks = 64, sample_bits = 14, words_per_line = packet_rows * sample_bits / 32 };

/// The word of a line in which a row's sample starts.
WIRESPEED_RULE int first_word_of(int row)
{
    return row * sample_bits / 32;
}

/// \param low, high  that word, and the one after it; the latter matters only if the sample reaches into it
WIRESPEED_RULE short unpacked_sample(unsigned low, unsigned high, int row)
{
    int const shift = row * sample_bits % 32;
    return (short)((low >> shift | high << 1 << (31 - shift)) & ((1U << sample_bits) - 1));
}

} // namespace wirespeed::rules
