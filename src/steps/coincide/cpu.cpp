#include "core/simd.hpp"
#include "runtime/cpu/frame.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wirespeed::steps {
namespace {

/// `Count` words of `seen`, which stay in registers while the cells go by.
template <int Count>
void find_seen_words(std::span<CellTables::Partners const> cells, cpu::Rows<MaskWord> next,
                     cpu::Rows<MaskWord> after_next, int first_word, std::span<MaskWord> seen)
{
    std::array<MaskWord, Count> found{};
    for (CellTables::Partners const cell : cells) {
        MaskWord const* const a = &next[cell.next][first_word];
        MaskWord const* const b = &after_next[cell.after_next][first_word];
#pragma omp simd
        for (int word = 0; word < Count; ++word) {
            found[word] |= a[word] & b[word];
        }
    }
    std::ranges::copy(found, &seen[first_word]);
}

WIRESPEED_VECTORISED void find_seen(std::span<CellTables::Partners const> cells, cpu::Rows<MaskWord> next,
                                    cpu::Rows<MaskWord> after_next, std::span<MaskWord> seen)
{
    constexpr int chunk = 16;
    int const words = next.columns();
    for (int word = 0; word < words; word += words < chunk ? 1 : chunk) {
        if (words < chunk) {
            find_seen_words<1>(cells, next, after_next, word, seen);
        } else { // the last chunk overlaps the one before it
            find_seen_words<chunk>(cells, next, after_next, std::min(word, words - chunk), seen);
        }
    }
}

} // namespace

void Coincide::run(cpu::Frame& frame) const
{
    std::vector<std::int32_t> const& starts = cells_->starts[plane_.index];
    std::span const partners(cells_->partners[plane_.index]);
    cpu::Rows<MaskWord> const next = frame[tight(next_, frame.shape())];
    cpu::Rows<MaskWord> const after_next = frame[tight(after_next_, frame.shape())];
    cpu::Rows<MaskWord> const result = frame[seen(plane_, frame.shape())];
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        find_seen(partners.subspan(starts[row], starts[row + 1] - starts[row]), next, after_next, result[row]);
    });
}

} // namespace wirespeed::steps
