#include "engine/windows.hpp"

#include "core/masks.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

constexpr int filter_ticks = 64;       // how far the filters spread a pulse, beyond the response
constexpr int transform_granules = 64; // 8192 ticks, a fast length

} // namespace

// With the response behind it, a window fits one transform. A long response makes it longer, or little would be kept.
WindowGrid::WindowGrid(TickRatio ratio, int response_ticks)
    : granule_(granule_ticks * ratio.recorded / ratio.processed),
      margin_(divide_up(response_ticks + filter_ticks, granule_ticks)),
      length_(std::max(transform_granules, 8 * margin_) - margin_), shortest_last_(length_ / 2)
{
}

std::optional<Window> WindowGrid::next(std::int64_t ticks, bool is_over)
{
    std::int64_t const first = std::max<std::int64_t>(covered_ - margin_ * granule_, 0);
    Window window{first, first + length_ * granule_, covered_, first + (length_ - margin_) * granule_};
    if (window.end >= ticks) {
        if (!is_over || covered_ == ticks) {
            return std::nullopt;
        }
        window = {std::clamp<std::int64_t>((ticks / granule_ - shortest_last_) * granule_, 0, first), ticks, covered_,
                  ticks};
    }
    covered_ = window.end_kept;
    return window;
}

std::int64_t WindowGrid::earliest_needed() const
{
    return covered_ - shortest_last_ * granule_;
}

std::vector<Window> windows_of(int ticks, TickRatio ratio, int response_ticks)
{
    if (ticks <= longest_whole_frame) {
        return {{0, ticks, 0, ticks}};
    }
    std::vector<Window> windows;
    for (WindowGrid grid(ratio, response_ticks); std::optional<Window> const window = grid.next(ticks, true);) {
        windows.push_back(*window);
    }
    return windows;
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
        std::size_t sample;
    };
    ChargeFrame whole{.info = {.channels = pieces.front().frame->info.channels}};
    std::vector<Cursor> cursors;
    for (Piece const& piece : pieces) {
        cursors.push_back({piece.frame->rois, 0});
        add_masks(whole.info.masks,
                  moved_masks(piece.frame->info.masks, piece.first, piece.end, whole.ticks - piece.first));
        whole.ticks += piece.end - piece.first;
        whole.warnings =
            whole.warnings.empty() ? piece.frame->warnings : whole.warnings; // the others' would differ little
    }
    for (ChannelMask& mask : whole.info.masks) {
        join_spans(mask.spans);
    }
    std::erase_if(whole.info.masks, [](ChannelMask const& mask) { return mask.spans.empty(); });
    ChargeFrame const& longest =
        *std::ranges::max(pieces, {}, [](Piece const& piece) { return piece.end - piece.first; }).frame;
    whole.thresholds = longest.thresholds;
    whole.noise = longest.noise;
    auto const add = [&](Roi roi, ChargeFrame const& source, std::size_t sample) {
        if (Roi* const last = whole.rois.empty() ? nullptr : &whole.rois.back();
            last != nullptr && last->row == roi.row && last->first_tick + last->ticks == roi.first_tick) {
            last->ticks += roi.ticks;
        } else {
            whole.rois.push_back(roi);
        }
        whole.append_samples(source, sample, roi.ticks);
    };
    for (int row = 0; row < whole.rows(); ++row) {
        int offset = 0;
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            Piece const& piece = pieces[index];
            for (auto& [rois, sample] = cursors[index]; !rois.empty() && rois[0].row == row;
                 sample += rois[0].ticks, rois = rois.subspan(1)) {
                int const first = std::max(rois[0].first_tick, piece.first);
                if (int const end = std::min(rois[0].first_tick + rois[0].ticks, piece.end); first < end) {
                    add({row, offset + first - piece.first, end - first}, *piece.frame,
                        sample + (first - rois[0].first_tick));
                }
            }
            offset += piece.end - piece.first;
        }
    }
    return whole;
}

} // namespace wirespeed
