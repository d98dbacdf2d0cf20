#include "steps/coherent/coherent.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/coherent/arguments.hpp"
#include "steps/mask/mask.hpp"
#include "steps/screen/screen.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace wirespeed::steps {
namespace {

/// Batcher's merge exchange.
std::vector<BoardTable::Comparison> sorting_network(unsigned size)
{
    std::vector<BoardTable::Comparison> comparisons;
    unsigned const half = std::bit_ceil(size) / 2;
    for (unsigned bit = half; bit > 0; bit /= 2) {
        for (unsigned span = 2 * half; span > bit; span /= 2) {
            bool const is_first_pass = span == 2 * half;
            unsigned const distance = is_first_pass ? bit : span - bit;
            for (unsigned low = 0; low + distance < size; ++low) {
                if (((low & bit) == 0) == is_first_pass) {
                    comparisons.push_back({static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(low + distance)});
                }
            }
        }
    }
    return comparisons;
}

} // namespace

BoardTable::BoardTable(AnodePlan::Plane const& plane)
    : rows(static_cast<int>(plane.boards.size()), plane.board_size), board_of_row(plane.rows),
      sorting(sorting_network(plane.board_size))
{
    std::ranges::fill(rows.flat(), -1);
    for (int board = 0; board < rows.rows(); ++board) {
        std::ranges::copy(plane.boards[board], rows[board].begin());
        for (int const row : plane.boards[board]) {
            board_of_row[row] = board;
        }
    }
}

Step::Arrays RemoveCoherent::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.reads = {quietest(plane_)}, .writes = {centred(plane_, shape)}});
}

std::vector<Bytes> RemoveCoherent::tables() const
{
    return table_list(plane_.padded_row_of, boards_.rows.flat(), boards_.board_of_row, boards_.sorting);
}

void RemoveCoherent::record(gpu::Recorder& gpu) const
{
    int const boards = boards_.rows.rows();
    int const places = boards_.rows.columns();
    int const ticks = gpu.shape().recorded_ticks;
    gpu::RemovalPass const pass{.plane = centred_rows(gpu, plane_),
                                .boards = gpu::pitched<int>(gpu.table(boards_.rows.flat()), boards, places, places),
                                .board_of_row = gpu.table(boards_.board_of_row),
                                .sorting = gpu.table(boards_.sorting),
                                .quietest = gpu[quietest(plane_)].start,
                                .common = gpu.scratch<float>(boards, ticks, aligned_pitch<float>(ticks)),
                                .strays = gpu.scratch<MaskWord>(boards, word_count(ticks)),
                                .slopes = gpu.scratch<float>(1, plane_.rows).start,
                                .comparisons = static_cast<int>(boards_.sorting.size()),
                                .protection_sigmas = removal_.protection_sigmas,
                                .least_protection = removal_.least_protection,
                                .most_protection = removal_.most_protection,
                                .protection_ticks = removal_.protection_ticks};
    std::size_t const column_bytes = sizeof(float) * places;
    int const sorters = std::min({64, gpu.card().block_size, static_cast<int>(gpu.card().shared_bytes / column_bytes)});
    gpu.launch(gpu::take_board_medians, {boards, divide_up(ticks, sorters), sorters, sorters * column_bytes}, pass);
    gpu.launch(gpu::protect_signal, {boards}, pass);
    gpu.launch(gpu::fit_slopes, {plane_.rows}, pass);
    gpu.launch(gpu::subtract_common, {plane_.rows}, pass);
}

} // namespace wirespeed::steps
