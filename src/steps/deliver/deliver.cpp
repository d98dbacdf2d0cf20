#include "steps/deliver/deliver.hpp"

#include "runtime/gpu/recorder.hpp"
#include "runtime/mask.hpp"
#include "steps/deliver/arguments.hpp"
#include "steps/mask/mask.hpp"
#include "steps/rois/rois.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed::steps {
namespace {

ResultTotals with_row(ResultTotals totals, gpu::RoiCounts const& row)
{
    return {totals.rois + row.rois, totals.samples + row.ticks};
}

} // namespace

Step::Arrays Deliver::arrays(FrameShape const& shape) const
{
    return with_masks(
        shape, with_rois(plane_, shape, {.reads = {row_charge(plane_, shape, output_), gpu::sent_lists(shape)}}));
}

void Deliver::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    std::span const counts = frame[roi_counts(shape)].flat();
    ResultTotals const totals = std::accumulate(counts.begin(), counts.end(), ResultTotals(), with_row);
    ResultLayout const layout(shape.rows, shape.segments(), outputs_);
    Buffer& result = frame.result();
    constexpr std::size_t granule = 1U << 20U; // so that a slightly busier frame still fits
    result.reserve(round_up(layout.bytes(totals), granule));
    *result.as<ResultTotals>() = totals;

    cpu::Rows<float> const charge = frame[row_charge(plane_, shape, output_)];
    cpu::Rows<MaskWord> const rois = frame[shape.rois()];
    cpu::Rows<std::uint16_t> const findings = frame[shape.findings()];
    std::span const reports = frame[shape.reports()].flat();
    auto const describe = [&](int row, int position, Roi* next) {
        for_each_roi(rois[row], shape.ticks, [&](int first, int end) { *next++ = {position, first, end - first}; });
        result.as<RowReport>(layout.reports)[row] = reports[row];
        std::ranges::copy(findings[row].first(reports[row].faults > 0 ? findings.columns() : 0),
                          result.as<std::uint16_t>(layout.findings + row * findings[row].size_bytes()));
    };
    ResultTotals earlier{};
    for (int position = 0; int const row : frame.job().row_order) {
        if (row >= plane_.first_row && row < plane_.first_row + plane_.rows) {
            std::ranges::copy(charge[row - plane_.first_row].first(counts[row].ticks),
                              result.as<float>(layout.samples(totals, static_cast<int>(output_))) + earlier.samples);
            if (static_cast<int>(output_) + 1 == outputs_) {
                describe(row, position, result.as<Roi>(layout.rois(totals)) + earlier.rois);
            }
        }
        earlier = with_row(earlier, counts[row]);
        ++position;
    }
}

void Deliver::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    ResultLayout const layout(shape.rows, shape.segments(), outputs_);
    gpu::DeliveryPass const pass{.frame = gpu.lists(),
                                 .charge = gpu[row_charge(plane_, shape, output_)],
                                 .lists = roi_lists(gpu, plane_),
                                 .masks = plane_masks(gpu, plane_),
                                 .reports_place = layout.reports,
                                 .findings_place = layout.findings,
                                 .charge_place = layout.charge,
                                 .outputs = outputs_,
                                 .output = static_cast<int>(output_),
                                 .first_row = plane_.first_row,
                                 .anode_rows = shape.rows};
    gpu.add([pass](gpu::Queue const& queue) {
        queue.launch(gpu::deliver_rows, {divide_up<int>(pass.anode_rows, gpu::delivered_rows)}, pass, queue.result);
    });
}

} // namespace wirespeed::steps
