#include "steps/unpack/unpack.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/unpack/arguments.hpp"

#include <cstddef>
#include <cstring>

namespace wirespeed::steps {

static_assert(rules::packet_rows == Packet::rows && rules::packet_ticks == Packet::most_ticks &&
              sizeof(unsigned) * rules::words_per_line == Packet::line_bytes &&
              rules::sample_bits == Packet::sample_bits);

bool is_reordered(FrameShape const& shape)
{
    return Unpack().applies(shape) || Transpose().applies(shape);
}

Array<std::byte> adc_rows(FrameShape const& shape)
{
    int const row_bytes = shape.recorded_ticks * static_cast<int>(size_of(shape.type));
    return {"adc", 0, is_reordered(shape) ? shape.given_rows : 0, row_bytes, aligned_pitch<std::byte>(row_bytes)};
}

Step::Arrays Unpack::arrays(FrameShape const& shape) const
{
    return {.reads = {gpu::sent_samples(shape), gpu::sent_lists(shape)}, .writes = {adc_rows(shape)}};
}

void Unpack::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::unpack_packets, {gpu.shape().most_packets}, {gpu.lists(), gpu[adc_rows(gpu.shape())]});
}

// As [row of the anode][recorded tick], with zeros in the gaps.
void Unpack::dump(Dump& dump) const
{
    Matrix<std::byte> const given = dump.read(adc_rows(dump.shape()));
    Matrix<std::int16_t> rows(dump.shape().rows, dump.shape().recorded_ticks);
    for (int row = 0; row < rows.rows(); ++row) {
        int const source = dump.job().source_rows[row];
        for (Packet const& packet : dump.job().adc.packed.value().packets) {
            if (source >= packet.first_row && source < packet.first_row + Packet::rows) {
                std::memcpy(&rows[row][packet.first_tick], &given[source][sizeof(std::int16_t) * packet.first_tick],
                            sizeof(std::int16_t) * packet.ticks);
            }
        }
    }
    dump.store("unpacked", std::nullopt, rows);
}

Step::Arrays Transpose::arrays(FrameShape const& shape) const
{
    return Unpack().arrays(shape);
}

void Transpose::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu.launch(shape.type == SampleType::int16 ? gpu::transpose_shorts : gpu::transpose_floats,
               {divide_up(shape.recorded_ticks, gpu::transpose_tile), divide_up(shape.given_rows, gpu::transpose_tile)},
               {gpu.lists(), gpu[adc_rows(shape)]});
}

} // namespace wirespeed::steps
