#include "files/continuous.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"
#include "engine/masking.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace wirespeed {
namespace {

/// Where each of `wanted` is in `channels`.
std::vector<int> rows_of(std::vector<std::int32_t> const& wanted, std::vector<std::int32_t> const& channels)
{
    std::unordered_map<std::int32_t, int> row_of;
    for (int row = 0; row < std::ssize(channels); ++row) {
        row_of[channels[row]] = row;
    }
    std::vector<int> rows(wanted.size());
    std::ranges::transform(wanted, rows.begin(), [&](std::int32_t channel) { return row_of.at(channel); });
    return rows;
}

} // namespace

DenseFrame Cut::assemble(std::pmr::memory_resource* memory) const
{
    DenseFrame const& first = *sources.front().frame;
    bool const has_floats =
        std::ranges::any_of(sources, [](Source const& s) { return s.frame->samples.type == SampleType::float32; });
    DenseFrame whole = blank_frame(has_floats ? SampleType::float32 : SampleType::int16, first.samples.rows,
                                   static_cast<int>(window.end - window.first), first.samples.tick_stride == 1, memory);
    whole.info = {.number = first.info.number, .tick_ns = first.info.tick_ns, .channels = first.info.channels};
    for (auto const& [frame, start] : sources) {
        int const skipped = static_cast<int>(std::max<std::int64_t>(window.first - start, 0));
        int const column = static_cast<int>(start + skipped - window.first);
        int const count = std::min(frame->samples.ticks - skipped, whole.samples.ticks - column);
        copy_samples(frame->samples.tick_range(skipped, count), whole.samples.tick_range(column, count),
                     rows_of(whole.info.channels, frame->info.channels));
        std::int64_t const first_tick = frame->info.first_tick + skipped;
        add_masks(whole.info.masks,
                  moved_masks(frame->info.masks, first_tick, first_tick + count, column - first_tick));
    }
    return whole;
}

void ReadoutCutter::add(std::shared_ptr<DenseFrame const> frame)
{
    FrameInfo info = frame->info;
    std::ranges::sort(info.channels);
    if (!first_) {
        first_ = info;
    }
    if (info.channels != first_->channels || info.tick_ns != first_->tick_ns) {
        refuse("it cannot continue the readout, since its {} not that of frame {}",
               info.tick_ns != first_->tick_ns ? "tick is" : "set of channels is", first_->number);
    }
    int const ticks = frame->samples.ticks;
    held_.push_back({std::move(frame), ticks_});
    ticks_ += ticks;
}

std::vector<Cut> ReadoutCutter::cut(bool is_over)
{
    auto const end_of = [](Cut::Source const& source) { return source.start + source.frame->samples.ticks; };
    std::vector<Cut> cuts;
    while (std::optional<Window> const window = grid_.next(ticks_, is_over)) {
        std::ranges::copy_if(
            held_, std::back_inserter(cuts.emplace_back(Cut{*window}).sources),
            [&](Cut::Source const& source) { return source.start < window->end && end_of(source) > window->first; });
    }
    std::erase_if(held_,
                  [&](Cut::Source const& source) { return is_over || end_of(source) <= grid_.earliest_needed(); });
    return cuts;
}

void ReadoutSplicer::add(Window const& window, ChargeFrame result)
{
    results_.emplace_back(window, std::move(result));
    covered_ = window.end_kept;
}

ChargeFrame ReadoutSplicer::take(FrameInfo const& info, std::int64_t first, std::int64_t end)
{
    while (results_.size() > 1 && results_.front().first.end_kept <= first) {
        results_.pop_front();
    }
    std::vector<Piece> pieces;
    for (auto const& [window, result] : results_) {
        if (window.first_kept < end || pieces.empty()) {
            pieces.push_back(kept_piece(result, window, ratio_, first, end));
        }
    }
    ChargeFrame frame = pieces.empty() ? ChargeFrame() : splice(pieces);
    FrameInfo const spliced = std::exchange(frame.info, resampled(info, ratio_));
    frame.info.channels = spliced.channels;
    frame.info.masks = moved_masks(spliced.masks, 0, frame.ticks, frame.info.first_tick);
    // The readout's resampled ticks need not start with each frame.
    frame.info.time_ns -=
        info.tick_ns * static_cast<double>(first * ratio_.processed % ratio_.recorded) / ratio_.processed;
    return frame;
}

} // namespace wirespeed
