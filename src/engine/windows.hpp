#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"

#include <optional>
#include <span>

namespace wirespeed {

/// Longer frames are processed in windows, so that the memory for working on one does not grow with it.
inline constexpr int longest_whole_frame = 16384;

/// A stretch of a long readout that is processed like a frame. It overlaps its neighbours, and only the part of its
/// result that is far enough from its ends is kept. All count recorded ticks from the start of the readout.
struct Window {
    std::int64_t first;
    std::int64_t end;
    std::int64_t first_kept;
    std::int64_t end_kept;
};

/// Lays windows over a readout. Where they lie does not depend on the pieces in which it arrives.
class WindowGrid {
  public:
    /// \param response_ticks  as processed. Each end of a window loses a little more than that.
    WindowGrid(TickRatio ratio, int response_ticks);

    /// The next window, if the `ticks` that have arrived decide it.
    std::optional<Window> next(std::int64_t ticks, bool is_over);

    /// No later window starts before this.
    std::int64_t earliest_needed() const;

  private:
    std::int64_t granule_; ///< in recorded ticks
    int margin_;           ///< these three count granules
    int length_;
    int shortest_last_; ///< it needs enough ticks to judge the noise by
    std::int64_t covered_ = 0;
};

/// Those of a frame of one or more recorded ticks. There is only one, unless it is longer than `longest_whole_frame`.
std::vector<Window> windows_of(int ticks, TickRatio ratio, int response_ticks);

/// Some columns of a result.
struct Piece {
    ChargeFrame const* frame;
    int first;
    int end;
};

/// The columns of `result` that lie between two ticks of the readout, and that its window keeps. May be empty.
Piece kept_piece(ChargeFrame const& result, Window const& window, TickRatio ratio, std::int64_t first,
                 std::int64_t end);

/// Puts one or more pieces with the same channels end to end. ROIs that meet become one. Of `info`, it sets only the
/// channels and the masks. The thresholds and the noise are the longest piece's.
ChargeFrame splice(std::span<Piece const> pieces);

} // namespace wirespeed
