#include "chain/continuous.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <unordered_map>

namespace wirespeed {
namespace {

/// \param source_rows  the row of `source` for each row of `target`
template <class T>
void copy_ticks(Samples const& source, std::vector<int> const& source_rows, Samples const& target)
{
    auto* const copies = static_cast<T*>(const_cast<void*>(target.data));
    bool const by_rows = target.tick_stride == 1;
    bool const in_step =
        by_rows ? source.tick_stride == 1 : source.row_stride == 1 && std::ranges::is_sorted(source_rows);
    source.visit([&](auto const* values) {
        for (int line = 0; in_step && line < (by_rows ? target.rows : target.ticks); ++line) {
            std::copy_n(values + (by_rows ? source_rows[line] * source.row_stride : line * source.tick_stride),
                        by_rows ? target.ticks : target.rows,
                        copies + line * (by_rows ? target.row_stride : target.tick_stride));
        }
        for (int row = 0; !in_step && row < target.rows; ++row) {
            for (int tick = 0; tick < target.ticks; ++tick) {
                copies[row * target.row_stride + tick * target.tick_stride] =
                    static_cast<T>(values[source_rows[row] * source.row_stride + tick * source.tick_stride]);
            }
        }
    });
}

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
    bool const by_rows = first.samples.tick_stride == 1;
    int const rows = first.samples.rows;
    int const ticks = static_cast<int>(window.end - window.first);
    NpyArray storage(has_floats ? ElementType::of<float>() : ElementType::of<std::int16_t>(),
                     by_rows ? Shape{rows, ticks} : Shape{ticks, rows}, memory);
    Samples const samples{storage.visit([](auto values) -> void const* { return values.data(); }),
                          has_floats ? SampleType::float32 : SampleType::int16,
                          rows,
                          ticks,
                          by_rows ? ticks : 1,
                          by_rows ? 1 : rows};
    FrameInfo info{.number = first.info.number, .tick_ns = first.info.tick_ns, .channels = first.info.channels};
    for (auto const& [frame, start] : sources) {
        std::int64_t const from = std::max(start, window.first);
        int const count = static_cast<int>(std::min(start + frame->samples.ticks, window.end) - from);
        (has_floats ? copy_ticks<float>
                    : copy_ticks<std::int16_t>)(frame->samples.tick_range(static_cast<int>(from - start), count),
                                                rows_of(info.channels, frame->info.channels),
                                                samples.tick_range(static_cast<int>(from - window.first), count));
    }
    return {std::move(info), samples, std::move(storage)};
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

ChargeFrame ReadoutSplicer::take(std::int64_t first, std::int64_t end)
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
    return pieces.empty() ? ChargeFrame() : splice(pieces);
}

} // namespace wirespeed
