#include "backend/cpu/frame.hpp"
#include "core/simd.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

/// `Count` words of `seen`, which stay in registers while the cells go by.
template <int Count>
void find_seen_words(std::span<CellTable::Partners const> cells, MatrixView<MaskWord const> next,
                     MatrixView<MaskWord const> after_next, int first_word, std::span<MaskWord> seen)
{
    std::array<MaskWord, Count> found{};
    for (CellTable::Partners const cell : cells) {
        MaskWord const* const a = &next[cell.next][first_word];
        MaskWord const* const b = &after_next[cell.after_next][first_word];
#pragma omp simd
        for (int word = 0; word < Count; ++word) {
            found[word] |= a[word] & b[word];
        }
    }
    std::ranges::copy(found, &seen[first_word]);
}

WIRESPEED_VECTORISED void find_seen(std::span<CellTable::Partners const> cells, MatrixView<MaskWord const> next,
                                    MatrixView<MaskWord const> after_next, std::span<MaskWord> seen)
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

void Frame::coincide(int plane)
{
    CellTable const& table = plan_.anode->cells[plane];
    MatrixView<MaskWord const> const next = mask((plane + 1) % plane_count, MaskKind::tight);
    MatrixView<MaskWord const> const after_next = mask((plane + 2) % plane_count, MaskKind::tight);
    MatrixView<MaskWord> const seen = mask(plane, MaskKind::seen);
    for_each(seen.rows(), [&](int row, Scratch& /*scratch*/) {
        auto const cells =
            std::span(table.partners).subspan(table.starts[row], table.starts[row + 1] - table.starts[row]);
        find_seen(cells, next, after_next, seen[row]);
    });
}

} // namespace wirespeed::cpu
