#include "support/packing.hpp"

#include "core/arithmetic.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <random>

namespace wirespeed::test {

PackedCopy::PackedCopy(MatrixView<std::int16_t const> adc, std::function<bool(int, int, int)> const& is_missing)
    : samples{round_up(adc.rows(), 64), adc.columns()}
{
    std::mt19937 random(adc.columns());
    for (int row = 0; row < samples.rows; row += 64) {
        for (int tick = 0, ticks = 0; tick < samples.ticks; tick += ticks) {
            ticks = std::min(random() % 4 == 0 ? 1 + static_cast<int>(random() % 64) : 64, samples.ticks - tick);
            if (!is_missing || !is_missing(row, tick, ticks)) {
                samples.packets.push_back({static_cast<int>(random() % 2), 0, row, tick, ticks});
            }
        }
    }
    for (Packet& packet : samples.packets) {
        std::vector<std::byte>& block = blocks[packet.block];
        packet.offset = block.size() + std::array{0, 32, 32, 100}[random() % 4];
        block.resize(packet.offset, std::byte{0xFF});
        block.resize(packet.offset + std::size_t{112} * packet.ticks);
        for (std::size_t bit = 0; bit < std::size_t{896} * packet.ticks; ++bit) {
            int const row = packet.first_row + static_cast<int>(bit / 14 % 64);
            if (row < adc.rows() && (adc[row][packet.first_tick + bit / 896] >> bit % 14 & 1) != 0) {
                block[packet.offset + bit / 8] |= std::byte{1} << bit % 8;
            }
        }
    }
    std::ranges::shuffle(samples.packets, random);
    samples.blocks = {blocks[0], blocks[1]};
}

Matrix<std::int16_t> packable_adc(int rows, int ticks, unsigned seed)
{
    Matrix<std::int16_t> adc = toy_adc(rows, ticks, seed);
    std::ranges::for_each(adc.flat(), [](std::int16_t& sample) { sample += 100; });
    return adc;
}

} // namespace wirespeed::test
