#include "steps/mask/mask.hpp"
#include "steps/mask/rules.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace wirespeed::steps {
namespace {

/// Returns how many cells are masked.
int mark_spans(std::span<MaskWord> words, std::span<TickSpan const> spans, int cells, int cells_per_period,
               int ticks_per_period)
{
    int marked = 0;
    for (int word = 0; word < std::ssize(words); ++word) {
        words[word] = rules::masked_word(spans.data(), static_cast<int>(spans.size()), word, cells, cells_per_period,
                                         ticks_per_period);
        marked += std::popcount(words[word]);
    }
    return marked;
}

} // namespace

void Mask::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    std::span<RowReport> const reports = frame[shape.reports()].flat();
    cpu::Rows<MaskWord> const ticks = frame[masked_ticks(shape)];
    cpu::Rows<MaskWord> const slices = frame[masked_slices(shape)];
    std::ranges::fill(frame[shape.findings()].flat(), rules::found_nothing);
    frame.for_each(shape.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        reports[row] = rules::first_report(frame.job().source_rows[row]);
        if (std::span const spans = frame.job().masked.of(row);
            !spans.empty() && reports[row].status == rules::row_live) {
            rules::note_masked(
                &reports[row], mark_spans(ticks[row], spans, shape.recorded_ticks, 1, 1),
                mark_spans(slices[row], spans, shape.slices, ratio_.processed, ratio_.recorded * ticks_per_slice),
                shape.slices);
        }
    });
}

PlaneMasks::PlaneMasks(cpu::Frame const& frame, int first_row, int rows)
    : reports_(frame[frame.shape().reports().row_range(first_row, rows)].flat()),
      ticks_(frame[masked_ticks(frame.shape()).row_range(first_row, rows)]),
      slices_(frame[masked_slices(frame.shape()).row_range(first_row, rows)])
{
}

} // namespace wirespeed::steps
