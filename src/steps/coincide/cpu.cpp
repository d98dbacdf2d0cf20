#include "core/simd.hpp"
#include "runtime/cpu/frame.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace wirespeed::steps {
namespace {

/// Some words of a row, which fill a line of the cache.
struct alignas(64) Chunk {
    static constexpr int size = 16;
    std::array<MaskWord, size> words;
};

/// [chunk][row]
std::vector<Chunk> in_chunks(cpu::Rows<MaskWord> mask)
{
    std::vector<Chunk> chunks;
    chunks.reserve(std::size_t(mask.rows()) * divide_up(mask.columns(), Chunk::size));
    for (int first = 0; first < mask.columns(); first += Chunk::size) {
        for (int row = 0; row < mask.rows(); ++row) {
            std::copy_n(&mask[row][first], std::min(Chunk::size, mask.columns() - first),
                        chunks.emplace_back().words.begin());
        }
    }
    return chunks;
}

WIRESPEED_VECTORISED void find_seen(std::span<CellTables::Partners const> cells, Chunk const* next,
                                    Chunk const* after_next, std::span<MaskWord> seen)
{
    using Words [[gnu::vector_size(sizeof(Chunk)), gnu::may_alias]] = MaskWord;
    Words found{};
    for (CellTables::Partners const cell : cells) {
        found |= *reinterpret_cast<Words const*>(next + cell.next) &
                 *reinterpret_cast<Words const*>(after_next + cell.after_next);
    }
    Chunk result{};
    *reinterpret_cast<Words*>(&result) = found;
    std::copy_n(result.words.begin(), std::min<std::size_t>(Chunk::size, seen.size()), seen.begin());
}

} // namespace

void Coincide::run(cpu::Frame& frame) const
{
    std::vector<std::int32_t> const& starts = cells_->starts[plane_.index];
    std::span const partners(cells_->partners[plane_.index]);
    std::vector<Chunk> const next = in_chunks(frame[tight(next_, frame.shape())]);
    std::vector<Chunk> const after_next = in_chunks(frame[tight(after_next_, frame.shape())]);
    cpu::Rows<MaskWord> const result = frame[seen(plane_, frame.shape())];
    frame.for_each(divide_up(result.columns(), Chunk::size) * plane_.rows, [&](int item, cpu::Scratch& /*scratch*/) {
        std::size_t const chunk = item / plane_.rows;
        int const row = item % plane_.rows;
        find_seen(partners.subspan(starts[row], starts[row + 1] - starts[row]), &next[chunk * next_.rows],
                  &after_next[chunk * after_next_.rows], result[row].subspan(chunk * Chunk::size));
    });
}

} // namespace wirespeed::steps
