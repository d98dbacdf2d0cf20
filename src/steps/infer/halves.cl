#pragma once

#include "runtime/gpu/kernels/narrow.cl"
#include "steps/infer/halves.hpp"
#include "steps/infer/kernels.cl"

// Only CUDA compiles this file.
namespace wirespeed::gpu {

/// A few threads share each line of the stem's tile. Each takes four pixels at a time, from a multiple of four slices.
enum { line_threads = 6, stem_rounds = 3, stem_pixels = 4 * stem_rounds, round_step = 4 * line_threads };

/// A thread's pixels of a row, before they become features.
struct StemInputs {
    float images[StemPass::images][stem_pixels];
    float noises[octet_size];
    float unit;
    PixelBits bits;
};

/// It has no branch, so that the loads wait together. A pixel beyond the row is like any other.
DEVICE StemInputs load_stem_inputs(Memory arena, FeaturePass const& pass, int row, int first)
{
    StemInputs inputs{};
    FOR_UNROLLED (int round = 0; round < stem_rounds; ++round) {
        int const slice = min(max(first + round * round_step, 0), (pass.slices - 1) & ~3);
        FOR_UNROLLED (int lane = 0; lane < StemPass::images; ++lane) {
            float4 const four = ROW(float4, arena, pass.sources[lane].slices, row)[slice >> 2];
            memcpy(inputs.images[lane] + 4 * round, &four, sizeof four);
        }
        auto const bits_in = [&](Pitched mask) {
            return (ROW(unsigned, arena, mask, row)[slice >> 5] >> (slice & 31) & 15U) << 4 * round;
        };
        inputs.bits = {inputs.bits.seen | bits_in(pass.seen), inputs.bits.tight | bits_in(pass.tight),
                       inputs.bits.masked | bits_in(pass.masked)};
    }
    FOR_UNROLLED (int lane = StemPass::images; lane < octet_size; ++lane) {
        inputs.noises[lane] = *ROW(float, arena, pass.sources[lane].slices, row);
    }
    inputs.unit = *AT(float, arena, pass.unit);
    RowReport const& report = AT(RowReport, arena, pass.reports)[row];
    inputs.bits.masked = (report.status != row_live ? ~0U : 0U) | (report.masked_ticks > 0 ? inputs.bits.masked : 0U);
    return inputs;
}

DEVICE void make_feature(FeaturePass const& pass, StemInputs const& inputs, int lane, float* pixels)
{
    FeatureSource const& source = pass.sources[lane];
    FeatureScaling const scaling = feature_scaling(source.scale, source.is_relative != 0 ? inputs.unit : 0);
    bool const is_noise = source.kind == noise_feature;
    float const value = is_noise ? scaled_by(scaling, inputs.noises[lane]) : source.scale;
    unsigned const bits = is_noise ? ~0U : mask_bits(source.kind, inputs.bits);
    FOR_UNROLLED (int pixel = 0; pixel < stem_pixels; ++pixel) {
        pixels[pixel] = lane < StemPass::images ? scaled_by(scaling, inputs.images[lane][pixel])
                                                : ((bits >> pixel & 1U) != 0 ? value : 0);
    }
}

RESIDENT_KERNEL(convolve_features, 5)
{
    constexpr Extent input = StemPass::input;
    constexpr int skipped = 4 - StemPass::padding; // pixels of the first four
    static_assert(line_threads * input.height <= block_size && stem_rounds * round_step >= skipped + input.width);

    NarrowTile const& tile = args.layer.tile;
    auto const [top, left] = tile_corner(tile);
    int const line = THREAD / line_threads;
    int const first_column = THREAD % line_threads * 4 - skipped;
    int const row = clamped(top + line, 0, min(args.features.tight.rows, args.layer.extent.height) - 1);
    StemInputs const inputs = load_stem_inputs(arena, args.features, row, left + first_column);

    unsigned halves[stem_pixels][octet_size / 2];
    FOR_UNROLLED (int pair = 0; pair < octet_size / 2; ++pair) {
        float features[2][stem_pixels];
        make_feature(args.features, inputs, 2 * pair, features[0]);
        make_feature(args.features, inputs, 2 * pair + 1, features[1]);
        FOR_UNROLLED (int pixel = 0; pixel < stem_pixels; ++pixel) {
            halves[pixel][pair] = as_halves(features[0][pixel], features[1][pixel]);
        }
    }
    unsigned const slices = row == top + line ? args.features.slices : 0; // beyond the plane there are zeros
    unsigned const columns = line < input.height ? input.width : 0;
    FOR_UNROLLED (int pixel = 0; pixel < stem_pixels; ++pixel) {
        int const column = first_column + pixel / 4 * round_step + pixel % 4;
        unsigned const kept = static_cast<unsigned>(left + column) < slices ? ~0U : 0U;
        uint4 const octet = {halves[pixel][0] & kept, halves[pixel][1] & kept, halves[pixel][2] & kept,
                             halves[pixel][3] & kept};
        if (static_cast<unsigned>(column) < columns) {
            reinterpret_cast<uint4*>(shared)[line * tile.line_pitch + tile.place(column)] = octet;
        }
    }
    store_activated(arena, args.layer,
                    convolve_fetched<StemPass::octets, StemPass::lines, StemPass::stride>(arena, other, args.layer));
}

/// What a channel of this lane's first pixel sets in its warp's word, for one of the two rows that a pixel gives.
DEVICE unsigned logit_bit(LogitPass const& pass, int channel, int down)
{
    unsigned const bits =
        (channel == down * pass.row_step ? 1U : 0U) | (channel == down * pass.row_step + pass.slice_step ? 2U : 0U);
    return bits << (HeadPass::block * (LANE / 4));
}

RESIDENT_KERNEL(convolve_and_cut, 6)
{
    fetch_sources(arena, args.layer);
    auto const sums = convolve_fetched<HeadPass::octets, HeadPass::lines, HeadPass::stride>(arena, other, args.layer);
    if (args.stores_logits != 0) {
        store_activated(arena, args.layer, sums);
    }
    LogitPass const& pass = args.logits;
    constexpr int rows = HeadPass::block * NarrowTile::rows_for(HeadPass::octets, HeadPass::stride);
    auto const if_lit = [&](float logit, unsigned bit) {
        return __half2float(__float2half(logit)) > pass.cut ? bit : 0U;
    };
    unsigned own = 0; // each of the first lanes keeps a row
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        float4 const logits = sums.values[row / HeadPass::block][0];
        unsigned const even = logit_bit(pass, sums.channel, row % HeadPass::block);
        unsigned const odd = logit_bit(pass, sums.channel + 1, row % HeadPass::block);
        unsigned const bits = warp_or(if_lit(logits.x, even) | if_lit(logits.y, odd) | if_lit(logits.z, even << 16) |
                                      if_lit(logits.w, odd << 16));
        own = row == LANE ? bits : own;
    }
    int const row = HeadPass::block * sums.y + LANE - pass.first_row;
    int const word = HeadPass::block * sums.x / slices_per_word;
    int const slices = pass.slices - word * slices_per_word;
    if (LANE < rows && row >= 0 && row < pass.target.rows && slices > 0) {
        ROW(unsigned, arena, pass.target, row)[word] = own & ~0U >> max(slices_per_word - slices, 0);
    }
}

} // namespace wirespeed::gpu
