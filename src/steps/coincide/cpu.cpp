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

/// Some words of a row: those of 6144 ticks, which fill three lines of the cache.
struct alignas(64) Chunk {
    static constexpr int size = 48;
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

/// Neighbouring rows have nearly the same partners. So they take turns, with as many cells as fit the first cache.
constexpr int coinciding_rows = 32;
constexpr int cells_at_once = 64;

/// \param starts  of each row's `cells`, and then their end
WIRESPEED_VECTORISED void find_seen(std::span<std::int32_t const> starts, CellTables::Partners const* cells,
                                    Chunk const* next, Chunk const* after_next, Chunk* seen)
{
    for (int done = 0, most = 1; done < most; done += cells_at_once) {
        for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
            Chunk found = seen[row];
            for (int cell = starts[row] + done; cell < std::min(starts[row] + done + cells_at_once, starts[row + 1]);
                 ++cell) {
                Chunk const& second = next[cells[cell].next];
                Chunk const& third = after_next[cells[cell].after_next];
                for (int word = 0; word < Chunk::size; ++word) {
                    found.words[word] |= second.words[word] & third.words[word];
                }
            }
            seen[row] = found;
            most = std::max(most, starts[row + 1] - starts[row]);
        }
    }
}

} // namespace

void Coincide::run(cpu::Frame& frame) const
{
    std::span const starts(cells_->starts[plane_.index]);
    std::vector<Chunk> const next = in_chunks(frame[tight(next_, frame.shape())]);
    std::vector<Chunk> const after_next = in_chunks(frame[tight(after_next_, frame.shape())]);
    cpu::Rows<MaskWord> const result = frame[seen(plane_, frame.shape())];
    frame.for_each(divide_up(plane_.rows, coinciding_rows), [&](int block, cpu::Scratch& /*scratch*/) {
        int const first = block * coinciding_rows;
        int const rows = std::min(coinciding_rows, plane_.rows - first);
        for (int word = 0; word < result.columns(); word += Chunk::size) {
            std::size_t const chunk = word / Chunk::size;
            std::array<Chunk, coinciding_rows> found{};
            find_seen(starts.subspan(first, rows + 1), cells_->partners[plane_.index].data(), &next[chunk * next_.rows],
                      &after_next[chunk * after_next_.rows], found.data());
            for (int row = 0; row < rows; ++row) {
                std::copy_n(found[row].words.begin(), std::min(Chunk::size, result.columns() - word),
                            &result[first + row][word]);
            }
        }
    });
}

} // namespace wirespeed::steps
