#include "runtime/gpu/block_fft.hpp"

#include "runtime/gpu/recorder.hpp"

#include <algorithm>

namespace wirespeed::gpu {
namespace {

constexpr int most_fft_points = 1 << 15;        // so that places fit 16 bits
constexpr std::size_t kept_shared_bytes = 4096; // for a kernel's other uses

/// In the order of the passes; empty if they cannot make the length.
std::vector<int> radices_of(int length)
{
    std::vector<int> radices;
    for (int const radix : {16, 20, 10, 8, 7, 5, 4, 3, 2}) {
        for (; length > 1 && length % radix == 0; length /= radix) {
            radices.push_back(radix);
        }
    }
    if (!radices.empty() && radices.front() == 16) { // the last pass needs no twiddles
        std::ranges::reverse(radices);
    }
    return length == 1 ? radices : std::vector<int>();
}

} // namespace

// If the last radix is 16, each 16 points are followed by a gap, or that pass would use one bank of shared memory.
BlockFft::BlockFft(int length)
{
    std::vector<int> const radices = radices_of(length <= most_fft_points ? length : 0);
    if (radices.empty()) {
        return;
    }
    int const shift = radices.back() == 16 ? 4 : 31;
    placed_ = {.length = length, .gap_shift = shift, .pitch = length + (length >> shift)};
    for (int bin = 0; bin <= length; ++bin) {
        twiddles_.push_back(twiddle(bin, 2 * length));
        int point = 0;
        for (int rest = bin, span = length; int const radix : radices) {
            span /= radix;
            point += rest % radix * span;
            rest /= radix;
        }
        places_.push_back(point + (point >> shift));
    }
    for (int span = length; int const radix : radices) {
        add_pass(radix, span /= radix);
    }
}

void BlockFft::add_pass(int radix, int span)
{
    auto const with_gaps = [&](int points) { return points + (points >> placed_.gap_shift); };
    int const first_twiddle = static_cast<int>(twiddles_.size());
    placed_.passes[placed_.pass_count++] = {.radix = radix,
                                            .span = with_gaps(span),
                                            .pitch = with_gaps(radix * span),
                                            .butterflies = placed_.length / (radix * span) * with_gaps(span),
                                            .first_twiddle = first_twiddle,
                                            .inverse_span = 1.F / static_cast<float>(with_gaps(span))};
    twiddles_.resize(first_twiddle + with_gaps(span));
    for (int point = 0; point < span; ++point) {
        twiddles_[first_twiddle + with_gaps(point)] = twiddle(point, radix * span);
    }
}

bool BlockFft::fits(CardFacts const& card, int batch) const
{
    return placed_.pass_count > 0 && shared_bytes(batch) + kept_shared_bytes <= card.shared_bytes;
}

std::vector<Bytes> BlockFft::tables(std::vector<Bytes> others) const
{
    std::ranges::copy(table_list(twiddles_, places_), std::back_inserter(others));
    return others;
}

PlacedFft BlockFft::place(Recorder const& gpu) const
{
    PlacedFft placed = placed_;
    placed.twiddles = gpu.table(twiddles_);
    placed.places = gpu.table(places_);
    return placed;
}

} // namespace wirespeed::gpu
