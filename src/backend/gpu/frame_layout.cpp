#include "backend/gpu/frame_layout.hpp"

#include "plan/arena.hpp"

#include <algorithm>

namespace wirespeed::gpu {

Strip strip_of(Samples const& adc)
{
    FrameShape const shape(adc);
    return {shape.line_bytes(), shape.lines(), size_of(adc.type) * (shape.by_rows ? adc.row_stride : adc.tick_stride)};
}

FrameLayout::FrameLayout(LoadedPlan const& loaded, Network const* net, FrameShape frame_shape, std::size_t most_bytes)
    : shape(frame_shape), ticks(loaded.plan().ticks_of(shape.ticks))
{
    for (int plane = 0; plane < plane_count; ++plane) {
        transforms[plane] = loaded.transforms(plane, slice_count(ticks));
    }
    for (std::size_t allowed = most_bytes;;) {
        std::size_t largest = 0;
        for (int plane = 0; plane < plane_count; ++plane) {
            if (PlanePlan const& plan = loaded.plan().planes[plane]; plan.rois == RoiSource::network) {
                networks[plane] = net->lay_out({plan.rows, slice_count(ticks)}, allowed);
                largest = std::max(largest, networks[plane].bytes());
            }
        }
        place_buffers(loaded);
        if (bytes <= most_bytes || largest > allowed || largest == 0) {
            return;
        }
        allowed = largest - std::min(largest, bytes - most_bytes);
    }
}

void FrameLayout::place_buffers(LoadedPlan const& loaded)
{
    // The network runs between two planes' transforms, so it never meets their scratch.
    enum Phase { copying, transforming, applying, inferring };
    std::vector<Lifetime> buffers;
    std::vector<std::size_t*> offsets;
    auto const add = [&](std::size_t& offset, std::size_t size, Phase first, Phase last) {
        buffers.push_back({size, first, last});
        offsets.push_back(&offset);
    };

    Plan const& plan = loaded.plan();
    std::size_t const rows = plan.anode->rows;
    std::size_t const most_rows = std::ranges::max_element(plan.planes, {}, &PlanePlan::padded_rows)->padded_rows;
    auto const board_count = [](BoardTable const& table) { return table.rows.rows(); };
    std::size_t const most_boards = board_count(*std::ranges::max_element(plan.anode->boards, {}, board_count));
    std::size_t const sample_bytes = shape.lines() * shape.line_bytes();
    add(header, header_bytes(plan), copying, inferring);
    add(copied, shape.on_card ? 0 : sample_bytes, copying, shape.by_rows ? transforming : copying);
    add(transposed, shape.by_rows ? 0 : sample_bytes, copying, transforming);
    add(spectra, sizeof(Complex) * plan.padded_rows(plane_count) * loaded.kept_pitch(), transforming, inferring);
    add(slices, sizeof(float) * plan.sliced_rows(plane_count) * loaded.slice_pitch(), transforming, inferring);
    add(masks, sizeof(MaskWord) * 3 * rows * word_count(slice_count(ticks)), transforming, inferring);
    add(row_ticks, sizeof(int) * rows, transforming, inferring);
    add(reports, sizeof(RowReport) * rows, transforming, inferring);
    add(quietest, sizeof(float) * most_rows, transforming, transforming);
    add(loudest, sizeof(float) * most_rows, transforming, transforming);
    add(slopes, sizeof(float) * most_rows, transforming, transforming);
    add(common, sizeof(float) * most_boards * loaded.waveform_pitch(), transforming, transforming);
    add(strays, sizeof(MaskWord) * most_boards * word_count(shape.ticks), transforming, transforming);
    add(waveforms, sizeof(float) * most_rows * loaded.waveform_pitch(), transforming, applying);
    add(products, sizeof(Complex) * most_rows * loaded.spectrum_pitch(), transforming, applying);
    add(fft_work, std::ranges::max_element(transforms, {}, &LoadedPlan::Transforms::work_size)->work_size, transforming,
        applying);
    add(network, std::ranges::max_element(networks, {}, &Network::Sized::bytes)->bytes(), inferring, inferring);

    ArenaLayout const placed = lay_out(buffers, 256);
    for (std::size_t index = 0; index < offsets.size(); ++index) {
        *offsets[index] = placed.offsets[index];
    }
    bytes = placed.size;
}

std::size_t header_bytes(Plan const& plan)
{
    return sizeof(FrameHeader) + sizeof(int) * plan.padded_rows(plane_count);
}

std::size_t charge_bytes(Plan const& plan)
{
    return sizeof(float) * plan.anode->rows * plan.length;
}

} // namespace wirespeed::gpu
