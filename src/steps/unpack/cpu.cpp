#include "core/simd.hpp"
#include "runtime/cpu/frame.hpp"
#include "steps/unpack/rules.hpp"
#include "steps/unpack/unpack.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace wirespeed::steps {
namespace {

/// The words are turned round first. Along a row, every sample then lies at the same bits, so the loop vectorises.
WIRESPEED_VECTORISED void unpack_lines(std::byte const* lines, int ticks, std::int16_t* const* rows)
{
    std::array<std::array<unsigned, Packet::most_ticks>, rules::words_per_line + 1> words;
    words.back().fill(0);
    for (int tick = 0; tick < ticks; ++tick) {
        for (int word = 0; word < rules::words_per_line; ++word) {
            std::memcpy(&words[word][tick], lines + tick * Packet::line_bytes + word * sizeof(unsigned),
                        sizeof(unsigned));
        }
    }
    for (int row = 0; row < Packet::rows; ++row) {
        unsigned const* const low = words[rules::first_word_of(row)].data();
        unsigned const* const high = words[rules::first_word_of(row) + 1].data();
        std::int16_t* const samples = rows[row];
        int const count = samples != nullptr ? ticks : 0;
#pragma omp simd
        for (int tick = 0; tick < count; ++tick) {
            samples[tick] = rules::unpacked_sample(low[tick], high[tick], row);
        }
    }
}

} // namespace

void unpack_packet(Bytes lines, std::span<std::int16_t* const, Packet::rows> rows)
{
    unpack_lines(lines.data(), static_cast<int>(lines.size() / Packet::line_bytes), rows.data());
}

void Unpack::run(cpu::Frame& frame) const
{
    PackedSamples const& packed = frame.job().adc.packed.value();
    cpu::Rows<std::byte> const adc = frame[adc_rows(frame.shape())];
    frame.for_each(static_cast<int>(packed.packets.size()), [&](int index, cpu::Scratch& /*scratch*/) {
        Packet const& packet = packed.packets[index];
        std::array<std::int16_t*, Packet::rows> rows{};
        for (int row = 0; row < Packet::rows; ++row) {
            rows[row] = reinterpret_cast<std::int16_t*>(adc[packet.first_row + row].data()) + packet.first_tick;
        }
        unpack_packet(packed.bytes_of(packet), rows);
    });
}

} // namespace wirespeed::steps
