#include "steps/coincide/coincide.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/coincide/arguments.hpp"
#include "steps/coincide/rules.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace wirespeed::steps {

CellTables::CellTables(AnodePlan const& anode)
{
    for (int plane = 0; plane < plane_count; ++plane) {
        starts[plane].resize(anode.planes[plane].rows + 1);
        for (Cell const& cell : anode.cells) {
            ++starts[plane][cell[plane] + 1];
        }
        std::transform_inclusive_scan(starts[plane].begin(), starts[plane].end(), starts[plane].begin(), std::plus(),
                                      [](int count) { return round_up(count, 4); });

        partners[plane].resize(starts[plane].back());
        std::vector<std::int32_t> next = starts[plane];
        for (Cell const& cell : anode.cells) {
            partners[plane][next[cell[plane]]++] = {cell[(plane + 1) % plane_count], cell[(plane + 2) % plane_count]};
        }
        for (int row = 0; row < anode.planes[plane].rows; ++row) { // a card loads four at once
            for (int place = next[row]; place < starts[plane][row + 1]; ++place) {
                partners[plane][place] = partners[plane][place - 1];
            }
        }
    }
}

Array<MaskWord> seen(PlanePlan const& plane, FrameShape const& shape)
{
    return {"seen", plane.index, plane.rows, word_count(shape.slices)};
}

Step::Arrays Coincide::arrays(FrameShape const& shape) const
{
    return {.reads = {tight(plane_, shape), tight(next_, shape), tight(after_next_, shape)},
            .writes = {seen(plane_, shape)}};
}

std::vector<Bytes> Coincide::tables() const
{
    return table_list(cells_->starts[after_next_.index], cells_->partners[after_next_.index]);
}

void Coincide::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu::Pitched const target = gpu[seen(plane_, shape)];
    gpu::Pitched const third = gpu.scratch<MaskWord>(target.columns, next_.rows);
    gpu::CoincidencePass pass{.starts = gpu.table(cells_->starts[after_next_.index]),
                              .partners = gpu.table(cells_->partners[after_next_.index]),
                              .driver = gpu.scratch<MaskWord>(target.columns, after_next_.rows),
                              .third = third,
                              .seen = target};
    gpu.launch(gpu::turn_masks, gpu.over(target.columns, std::max({plane_.rows, next_.rows, after_next_.rows})),
               {gpu[tight(after_next_, shape)], gpu[tight(next_, shape)], pass});
    constexpr int most_rows = 3500; // so that two such words fit any card's shared memory
    for (pass.first_seen = 0; pass.first_seen < target.rows; pass.first_seen += most_rows) {
        for (pass.first_third = 0; pass.first_third < next_.rows; pass.first_third += most_rows) {
            pass.seen = gpu::row_range(target, pass.first_seen, std::min(most_rows, target.rows - pass.first_seen));
            pass.third.start = third.start + sizeof(MaskWord) * pass.first_third;
            pass.third.columns = std::min(most_rows, next_.rows - pass.first_third);
            gpu.launch(gpu::find_seen,
                       {target.columns, divide_up(after_next_.rows, gpu::driving_rows), 0,
                        sizeof(MaskWord) * (pass.seen.rows + pass.third.columns + 2)},
                       pass);
        }
    }
}

void Coincide::dump(Dump& dump) const
{
    Matrix<MaskWord> const own = dump.read(tight(plane_, dump.shape()));
    for (auto const& [name, rule] : {std::pair("mp2", &rules::two_plane_bits), {"mp3", &rules::three_plane_bits}}) {
        Matrix<MaskWord> bits = dump.read(seen(plane_, dump.shape()));
        std::ranges::transform(bits.flat(), own.flat(), bits.flat().begin(), rule);
        dump.store_mask(name, plane_.index, bits);
    }
}

} // namespace wirespeed::steps
