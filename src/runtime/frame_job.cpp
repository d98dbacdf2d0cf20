#include "runtime/frame_job.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace wirespeed {
namespace {

constexpr std::size_t line_bytes = 128; // of a GPU's cache

/// Rounded up by less than an eighth.
int with_room(std::size_t count)
{
    return static_cast<int>(round_up(count, std::max<std::size_t>(std::bit_ceil(count) / 16, 256)));
}

FrameShape::Order order_of(Adc const& adc)
{
    if (adc.packed) {
        return FrameShape::Order::packed;
    }
    return adc.samples.tick_stride == 1 ? FrameShape::Order::by_rows : FrameShape::Order::by_ticks;
}

} // namespace

Adc Adc::row_range(int first, int count) const
{
    return packed ? Adc(packed->row_range(first, count)) : Adc(samples.row_range(first, count));
}

Adc Adc::tick_range(int first, int count) const
{
    return packed ? Adc(packed->tick_range(first, count)) : Adc(samples.tick_range(first, count));
}

void const* Adc::address() const
{
    return packed && !packed->packets.empty() ? packed->bytes_of(packed->packets.front()).data() : samples.data;
}

std::span<TickSpan const> RowSpans::of(int row) const
{
    return spans.empty() ? std::span<TickSpan const>()
                         : std::span(spans).subspan(starts[row], starts[row + 1] - starts[row]);
}

RowSpans RowSpans::tick_range(int first, int count) const
{
    RowSpans range{.starts = {0}};
    for (int row = 0; row + 1 < std::ssize(starts); ++row) {
        for (TickSpan const span : of(row)) {
            if (span.first < first + count && span.end > first) {
                range.spans.push_back({std::max(span.first - first, 0), std::min(span.end - first, count)});
            }
        }
        range.starts.push_back(static_cast<int>(range.spans.size()));
    }
    return range.spans.empty() ? RowSpans() : range;
}

FrameShape::FrameShape(FrameJob const& job, TickRatio ratio, bool is_on_gpu)
    : rows(static_cast<int>(job.source_rows.size())), recorded_ticks(job.adc.samples.ticks),
      ticks(static_cast<int>(ratio.of(recorded_ticks))), slices(slice_count(ticks)), order(order_of(job.adc)),
      type(job.adc.samples.type), given_rows(job.adc.samples.rows), is_on_card(job.adc.samples.is_on_card()),
      most_packets(job.adc.packed ? with_room(job.adc.packed->packets.size()) : 0),
      most_spans(with_room(job.masked.spans.size())), on_gpu(is_on_gpu), dumps(job.dump != nullptr)
{
}

ResultLayout::ResultLayout(int rows, int segments, int output_count)
    : reports(line_bytes), findings(round_up(reports + sizeof(RowReport) * rows, line_bytes)),
      charge(round_up(findings + sizeof(std::uint16_t) * rows * segments, line_bytes)), outputs(output_count)
{
}

PackedCharge PackedCharge::in(std::byte const* result, int rows, int segments, int outputs)
{
    ResultLayout const layout(rows, segments, outputs);
    ResultTotals const totals = *reinterpret_cast<ResultTotals const*>(result);
    auto const samples = [&](int output) {
        return std::span(reinterpret_cast<float const*>(result + layout.samples(totals, output)),
                         output < outputs ? totals.samples : 0);
    };
    return {std::span(reinterpret_cast<Roi const*>(result + layout.rois(totals)), totals.rois),
            samples(0),
            samples(1),
            std::span(reinterpret_cast<RowReport const*>(result + layout.reports), rows),
            {reinterpret_cast<std::uint16_t const*>(result + layout.findings), rows, segments}};
}

} // namespace wirespeed
