#pragma once

#include "core/grid.hpp"
#include "detector/wires.hpp"

#include <cstdint>
#include <vector>

namespace wirespeed {

/// Consecutive rows of a plane that are neighbouring conductors, and so are deconvolved together.
struct RowGroup {
    int first_row; ///< in the plane
    int rows;
    bool is_ring; ///< the last row neighbours the first, as when conductors wrap round the frame

    bool operator==(RowGroup const&) const = default;
};

/// The channels of one plane of an anode, in the order in which they are processed.
struct PlaneRows {
    int first_row = 0;                  ///< among the rows of the anode: U, then V, then W
    std::vector<std::int32_t> channels; ///< one for each row
    std::vector<RowGroup> groups;
    std::vector<std::vector<int>> row_of_wire; ///< [face][wire]

    int rows() const { return static_cast<int>(channels.size()); }
};

/// How a plane's channels share front-end boards, and so pick up the same noise.
struct BoardLayout {
    static constexpr int most_channels = 128;

    int channels; ///< consecutive ones on each board
    int offset;   ///< of a board's first channel from the plane's; those before it join the last board
};

/// The rows on each board.
std::vector<std::vector<int>> rows_by_board(PlaneRows const& plane, BoardLayout layout);

/// A plane that wraps round the frame is one ring, and one whose strips go on from a face to the next beside it is one
/// open group. Any other has a group for each face.
PerPlane<PlaneRows> arrange_rows(AnodeWires const& anode);

} // namespace wirespeed
