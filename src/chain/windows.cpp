#include "chain/windows.hpp"

#include "core/masks.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

// In granules. With the response behind it, a window fits a transform of 8192 ticks.
constexpr int window_length = 61;
constexpr int margin = 3;                               // longer than the response
constexpr int shortest_last_window = window_length / 2; // it needs enough ticks to judge the noise by

} // namespace

WindowGrid::WindowGrid(TickRatio ratio) : granule_(granule_ticks * ratio.recorded / ratio.processed) {}

std::optional<Window> WindowGrid::next(std::int64_t ticks, bool is_over)
{
    std::int64_t const first = std::max<std::int64_t>(covered_ - margin * granule_, 0);
    Window window{first, first + window_length * granule_, covered_, first + (window_length - margin) * granule_};
    if (window.end >= ticks) {
        if (!is_over || covered_ == ticks) {
            return std::nullopt;
        }
        window = {std::clamp<std::int64_t>((ticks / granule_ - shortest_last_window) * granule_, 0, first), ticks,
                  covered_, ticks};
    }
    covered_ = window.end_kept;
    return window;
}

std::int64_t WindowGrid::earliest_needed() const
{
    return covered_ - shortest_last_window * granule_;
}

Piece kept_piece(ChargeFrame const& result, Window const& window, TickRatio ratio, std::int64_t first, std::int64_t end)
{
    auto const column = [&](std::int64_t tick) {
        return static_cast<int>(ratio.of(std::clamp(tick, window.first_kept, window.end_kept) - window.first));
    };
    return {&result, column(first), column(end)};
}

ChargeFrame splice(std::span<Piece const> pieces)
{
    struct Cursor {
        std::span<Roi const> rois;
        float const* charge;
    };
    ChargeFrame whole{.info = {.channels = pieces.front().frame->info.channels}};
    std::vector<Cursor> cursors;
    for (Piece const& piece : pieces) {
        cursors.push_back({piece.frame->rois, piece.frame->charge.data()});
        add_masks(whole.info.masks,
                  moved_masks(piece.frame->info.masks, piece.first, piece.end, whole.ticks - piece.first));
        whole.ticks += piece.end - piece.first;
    }
    for (ChannelMask& mask : whole.info.masks) {
        join_spans(mask.spans);
    }
    std::erase_if(whole.info.masks, [](ChannelMask const& mask) { return mask.spans.empty(); });
    whole.thresholds = std::ranges::max_element(pieces, {}, [](Piece const& piece) {
                           return piece.end - piece.first;
                       })->frame->thresholds;
    auto const add = [&](Roi roi, float const* charge) {
        if (Roi* const last = whole.rois.empty() ? nullptr : &whole.rois.back();
            last != nullptr && last->row == roi.row && last->first_tick + last->ticks == roi.first_tick) {
            last->ticks += roi.ticks;
        } else {
            whole.rois.push_back(roi);
        }
        whole.charge.insert(whole.charge.end(), charge, charge + roi.ticks);
    };
    for (int row = 0; row < whole.rows(); ++row) {
        int offset = 0;
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            Piece const& piece = pieces[index];
            for (auto& [rois, charge] = cursors[index]; !rois.empty() && rois[0].row == row;
                 charge += rois[0].ticks, rois = rois.subspan(1)) {
                int const first = std::max(rois[0].first_tick, piece.first);
                if (int const end = std::min(rois[0].first_tick + rois[0].ticks, piece.end); first < end) {
                    add({row, offset + first - piece.first, end - first}, charge + (first - rois[0].first_tick));
                }
            }
            offset += piece.end - piece.first;
        }
    }
    return whole;
}

} // namespace wirespeed
