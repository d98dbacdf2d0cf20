#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

constexpr int warps_per_block = block_size / warp_size;

/// A warp for each row.
__global__ void count_ticks(Rows<MaskWord> rois, int ticks, int* row_ticks)
{
    int const row = blockIdx.x * warps_per_block + threadIdx.x / warp_size;
    if (row >= rois.rows) {
        return;
    }
    int lit = 0;
    for (int word = threadIdx.x % warp_size; word < rois.columns; word += warp_size) {
        lit += __popc(rois[row][word]);
    }
    lit = __reduce_add_sync(whole_warp, lit);
    int const slices = slice_count(ticks);
    bool const last_is_lit = rules::next_slice(rois[row], slices, slices - 1, true) < slices;
    if (threadIdx.x % warp_size == 0) {
        row_ticks[row] = lit * ticks_per_slice - (last_is_lit ? slices * ticks_per_slice - ticks : 0);
    }
}

__device__ rules::Anchor whole_anchor(rules::Anchor part)
{
    return {warp_sum(part.samples), __reduce_add_sync(whole_warp, part.offsets),
            __reduce_add_sync(whole_warp, part.count)};
}

/// A block for each row, whose warps take its ROIs in turn.
__global__ void pack_row(Rows<float> gauss, int first_row, Rebaselining rule, Packing packing)
{
    int const row = first_row + own_row();
    if (packing.row_ticks[row] == 0) {
        return;
    }
    std::size_t earlier = 0;
    for (int other = threadIdx.x; other < row; other += block_size) {
        earlier += packing.row_ticks[other];
    }
    float* charge = *packing.charge + block_sum(earlier);

    MaskWord const* const words = packing.rois[row];
    float const* const waveform = gauss[own_row()];
    int const ticks = gauss.columns;
    int const slices = slice_count(ticks);
    int const reach = rule.anchor_slices * ticks_per_slice;
    for (int roi = 0, first = 0, end = 0; (first = rules::next_slice(words, slices, end, true)) < slices; ++roi) {
        end = rules::next_slice(words, slices, first, false);
        int const first_tick = first * ticks_per_slice;
        int const end_tick = min(end * ticks_per_slice, ticks);
        if (roi % warps_per_block == threadIdx.x / warp_size) {
            auto const anchor = [&](int start) {
                return whole_anchor(rules::anchor_over(waveform, words, ticks, first_tick,
                                                       start + threadIdx.x % warp_size, start + reach, warp_size));
            };
            rules::Baseline const baseline = reach > 0
                                                 ? rules::baseline_through(anchor(first_tick - reach), anchor(end_tick))
                                                 : rules::baseline_within(waveform + first_tick, end_tick - first_tick);
            for (int tick = first_tick + threadIdx.x % warp_size; tick < end_tick; tick += warp_size) {
                charge[tick - first_tick] =
                    rules::rebaselined(waveform[tick], tick - first_tick, baseline, rule.clips_negative);
            }
        }
        charge += end_tick - first_tick;
    }
}

} // namespace

void pack_charge(cudaStream_t stream, Rows<float> gauss, int first_row, Rebaselining rule, Packing packing)
{
    count_ticks<<<divide_up(gauss.rows, warps_per_block), block_size, 0, stream>>>(
        packing.rois.row_range(first_row, gauss.rows), gauss.columns, packing.row_ticks + first_row);
    pack_row<<<gauss.rows, block_size, 0, stream>>>(gauss, first_row, rule, packing);
}

} // namespace wirespeed::cuda
