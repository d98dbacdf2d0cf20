#pragma once

#include "core/matrix.hpp"
#include "core/packed.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace wirespeed::test {

/// Samples as the DAQ packs them, by code that shares nothing with the unpacking.
struct PackedCopy {
    /// The rows are padded to whole packets. Packets vary in length, lie in two blocks in no order, and have gaps of
    /// various sizes between their bytes.
    /// \param is_missing  whether to leave out the packet with this first row and tick, which has so many ticks
    explicit PackedCopy(MatrixView<std::int16_t const> adc,
                        std::function<bool(int row, int tick, int ticks)> const& is_missing = {});
    PackedCopy(PackedCopy const&) = delete;
    PackedCopy& operator=(PackedCopy const&) = delete;

    std::array<std::vector<std::byte>, 2> blocks;
    PackedSamples samples;
};

/// As `toy_adc`, but raised so that every sample fits a packet's bits.
Matrix<std::int16_t> packable_adc(int rows, int ticks, unsigned seed);

} // namespace wirespeed::test
