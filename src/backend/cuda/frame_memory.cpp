// Where a frame's arrays lie, and the copies to and from the card.

#include "backend/cuda/frame.hpp"
#include "plan/arena.hpp"

#include <algorithm>

namespace wirespeed::cuda {

Frame::Frame(LoadedPlan const& loaded, Network const* network, FrameJob const& job, Memory& memory)
    : loaded_(loaded), plan_(loaded.plan()), network_(network), job_(job), memory_(memory),
      stream_(memory.stream.get()), slice_count_(slice_count(job.adc.ticks))
{
    for (int plane = 0; plane < plane_count; ++plane) {
        transforms_[plane] = loaded.transforms(plane, slice_count_);
        if (plan_.planes[plane].rois == RoiSource::network) {
            networks_[plane] = network->prepare({plan_.planes[plane].rows, slice_count_}, stream_, memory.network);
        }
    }
    lay_out();
    std::size_t const rows = plan_.anode->rows;
    memory.source_rows.reserve(sizeof(int) * first_padded_row(plane_count), pinned_memory());
    memory.rois.reserve(sizeof(MaskWord) * rows * word_count(slice_count(plan_.length)), pinned_memory());
    memory.charge.reserve(sizeof(float) * rows * plan_.length, pinned_memory());
    memory.result = {{memory.rois.as<MaskWord>(), plan_.anode->rows, word_count(slice_count_)},
                     memory.charge.as<float>()};
}

void Frame::lay_out()
{
    // The network runs between two planes' transforms, so it never meets their scratch.
    enum Phase { copying, transforming, inferring };
    std::vector<Lifetime> buffers;
    std::vector<std::size_t*> offsets;
    auto const add = [&](std::size_t& offset, std::size_t bytes, Phase first, Phase last) {
        buffers.push_back({bytes, first, last});
        offsets.push_back(&offset);
    };

    std::size_t const rows = plan_.anode->rows;
    std::size_t const padded_rows = first_padded_row(plane_count);
    std::size_t const most_rows = std::ranges::max(plan_.planes, {}, &PlanePlan::padded_rows).padded_rows;
    std::size_t const sample_bytes = size_of(job_.adc.type) * job_.adc.rows * job_.adc.ticks;
    bool const transposes = job_.adc.tick_stride != 1;
    std::size_t fft_work = 0;
    std::size_t network = 0;
    for (int plane = 0; plane < plane_count; ++plane) {
        fft_work = std::max(fft_work, transforms_[plane].work_size);
        network = std::max(network, networks_[plane] ? networks_[plane]->arena_bytes : 0);
    }
    add(layout_.copied, sample_bytes, copying, transposes ? copying : transforming);
    add(layout_.transposed, transposes ? sample_bytes : 0, copying, transforming);
    add(layout_.source_rows, sizeof(int) * padded_rows, copying, transforming);
    add(layout_.spectra, sizeof(float2) * padded_rows * loaded_.spectrum_pitch(), transforming, inferring);
    add(layout_.slices, sizeof(float) * plan_.sliced_rows(plane_count) * loaded_.slice_pitch(), transforming,
        inferring);
    add(layout_.masks, sizeof(MaskWord) * 3 * rows * word_count(slice_count_), transforming, inferring);
    add(layout_.row_ticks, sizeof(int) * rows, transforming, inferring);
    add(layout_.waveforms, sizeof(float) * most_rows * loaded_.waveform_pitch(), transforming, transforming);
    add(layout_.products, sizeof(float2) * most_rows * loaded_.spectrum_pitch(), transforming, transforming);
    add(layout_.fft_work, fft_work, transforming, transforming);
    add(layout_.network, network, inferring, inferring);

    ArenaLayout const placed = wirespeed::lay_out(buffers, 256);
    for (std::size_t index = 0; index < offsets.size(); ++index) {
        *offsets[index] = placed.offsets[index];
    }
    memory_.arena.reserve(placed.size, device_memory());
}

void Frame::copy_in()
{
    Samples const& adc = job_.adc;
    bool const by_rows = adc.tick_stride == 1;
    std::size_t const lines = by_rows ? adc.rows : adc.ticks;
    std::size_t const line_bytes = size_of(adc.type) * (by_rows ? adc.ticks : adc.rows);
    std::size_t const pitch = size_of(adc.type) * (by_rows ? adc.row_stride : adc.tick_stride);
    void* const copied = memory_.arena.as<void>(layout_.copied);

    auto* const source_rows = memory_.source_rows.as<int>();
    std::fill_n(source_rows, first_padded_row(plane_count), -1);
    for (int plane = 0; plane < plane_count; ++plane) {
        for (GroupPlan const& group : plan_.planes[plane].groups) {
            std::ranges::copy(
                job_.source_rows.subspan(plan_.planes[plane].first_row + group.group.first_row, group.group.rows),
                source_rows + first_padded_row(plane) + group.first_padded_row);
        }
    }

    Scope const scope(job_.events, "copy in");
    memory_.timeline.begin(scope.name(), lines * line_bytes);
    check(cudaMemcpyAsync(memory_.arena.as<int>(layout_.source_rows), source_rows,
                          sizeof(int) * first_padded_row(plane_count), cudaMemcpyHostToDevice, stream_),
          "copying the row order");
    check(pitch == line_bytes || lines == 1
              ? cudaMemcpyAsync(copied, adc.data, lines * line_bytes, cudaMemcpyDefault, stream_)
              : cudaMemcpy2DAsync(copied, line_bytes, adc.data, pitch, line_bytes, lines, cudaMemcpyDefault, stream_),
          "copying the frame");
    memory_.timeline.end();

    adc_ = {memory_.arena.as<void>(by_rows ? layout_.copied : layout_.transposed),
            adc.type,
            adc.rows,
            adc.ticks,
            adc.ticks,
            1};
    if (!by_rows) {
        Scope const turning(job_.events, "transpose");
        begin(turning);
        transpose(stream_, {copied, adc.type, adc.rows, adc.ticks, 1, adc.rows},
                  memory_.arena.as<void>(layout_.transposed));
        end();
    }
}

void Frame::copy_out()
{
    Scope const scope(job_.events, "copy out");
    std::size_t const bytes = memory_.result.rois.flat().size_bytes();
    memory_.timeline.begin(scope.name(), bytes);
    check(cudaMemcpyAsync(memory_.rois.data(), masks(MaskKind::roi).data, bytes, cudaMemcpyDeviceToHost, stream_),
          "copying the ROIs");
    memory_.timeline.end();
}

int Frame::first_padded_row(int plane) const
{
    int rows = 0;
    for (PlanePlan const& earlier : std::span(plan_.planes).first(plane)) {
        rows += earlier.padded_rows;
    }
    return rows;
}

Rows<float2> Frame::spectra(int plane) const
{
    Rows<float2> const all{memory_.arena.as<float2>(layout_.spectra), 0, plan_.bins, loaded_.spectrum_pitch()};
    return all.row_range(first_padded_row(plane), plan_.planes[plane].padded_rows);
}

Rows<float2> Frame::products(int plane) const
{
    return {memory_.arena.as<float2>(layout_.products), plan_.planes[plane].rows, spectrum_bins(plan_.length),
            loaded_.spectrum_pitch()};
}

Rows<float> Frame::waveforms(int rows, int ticks) const
{
    return {memory_.arena.as<float>(layout_.waveforms), rows, ticks, loaded_.waveform_pitch()};
}

Rows<float> Frame::slices(int plane, int slicing) const
{
    int const rows = plan_.planes[plane].rows;
    Rows<float> const all{memory_.arena.as<float>(layout_.slices), 0, slice_count_, loaded_.slice_pitch()};
    return all.row_range(plan_.sliced_rows(plane) + slicing * rows, rows);
}

Rows<MaskWord> Frame::masks(MaskKind kind) const
{
    int const words = word_count(slice_count_);
    Rows<MaskWord> const all{memory_.arena.as<MaskWord>(layout_.masks), 0, words, words};
    return all.row_range(static_cast<int>(kind) * plan_.anode->rows, plan_.anode->rows);
}

Rows<MaskWord> Frame::mask(int plane, MaskKind kind) const
{
    return masks(kind).row_range(plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

Arena Frame::network_arena() const
{
    return {memory_.arena.as<void>(layout_.network), network_->is_half()};
}

Fft::Queue Frame::fft_queue() const
{
    return {stream_, memory_.arena.as<void>(layout_.fft_work)};
}

} // namespace wirespeed::cuda
