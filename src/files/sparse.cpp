#include "files/sparse.hpp"

#include "core/check.hpp"

#include <array>

namespace wirespeed {
ChargeFrame from_sparse(FrameInfo info, SparseArrays const& arrays)
{
    std::vector<std::int32_t> const head =
        arrays.sparseinfo.shape().size() == 1 ? arrays.sparseinfo.integers() : std::vector<std::int32_t>();
    if (!head.empty() && head[0] != sparse_layout_version) {
        refuse("its sparse layout has version {}, but this wirespeed reads only version {}", head[0],
               sparse_layout_version);
    }
    if (head.size() != 3 || head[1] != std::ssize(info.channels) || head[2] < 0) {
        refuse("its sparseinfo should hold the version, the {} rows and the ticks", info.channels.size());
    }
    if (arrays.rois.shape().size() != 2 || arrays.rois.shape()[1] != 3 || arrays.charge.shape().size() != 1) {
        refuse("its rois are {} and its charge is {}, but they should be (n, 3) and flat",
               to_string(arrays.rois.shape()), to_string(arrays.charge.shape()));
    }

    ChargeFrame frame{.info = std::move(info), .ticks = head[2]};
    std::vector<std::int32_t> const numbers = arrays.rois.integers();
    std::pair reached(0, 0); // row and column
    std::int64_t samples = 0;
    for (std::size_t at = 0; at < numbers.size(); at += 3) {
        Roi const& roi = frame.rois.emplace_back(Roi{numbers[at], numbers[at + 1], numbers[at + 2]});
        if (std::pair(roi.row, roi.first_tick) < reached || roi.row >= frame.rows() || roi.first_tick < 0 ||
            roi.ticks < 1 || roi.ticks > frame.ticks - roi.first_tick) {
            refuse("its ROI {}, ({}, {}, {}), is out of order or outside the frame", at / 3, roi.row, roi.first_tick,
                   roi.ticks);
        }
        reached = {roi.row, roi.first_tick + roi.ticks};
        samples += roi.ticks;
    }
    if (samples != arrays.charge.shape()[0]) {
        refuse("its ROIs cover {} ticks, but its charge has {}", samples, arrays.charge.shape()[0]);
    }
    arrays.charge.visit([&](auto values) { frame.charge.assign(values.begin(), values.end()); });
    return frame;
}

} // namespace wirespeed
