#include "files/readout_stages.hpp"

#include "core/log.hpp"
#include "core/text.hpp"
#include "detector/detector.hpp"

#include <cmath>
#include <memory>
#include <vector>

namespace wirespeed {

namespace {

/// Otherwise the anodes' samples would not go on from one frame to the next in the same column.
void check_one_tick(Detector const& detector, FrameInfo const& info)
{
    Description const& description = detector.description();
    for (std::int32_t const channel : info.channels) {
        if (int const ident = detector.ident_of(channel);
            description.ratio_of(ident, info.tick_ns) != description.stated_ratio(info.tick_ns)) {
            refuse("--continuous needs frames of one tick, but this one states {} ns, and anode {} records at {} ns",
                   info.tick_ns, ident, description.anode(ident).electronics.recorded_tick());
        }
    }
}

} // namespace

void ReadoutStages::read(Item& item)
{
    Scope const scope(&processor_.events(), "read");
    item.entries.push_back({source_.next()});
    item.ends_readout = source_.is_over();
}

void ReadoutStages::load(Item& item) const
{
    if (Entry& entry = item.entries.front(); entry.is_frame()) {
        entry.attempt(job_, [&] {
            entry.load(processor_.events());
            entry.ratio = in_context(entry.place(), [&] {
                check_one_tick(processor_.detector(), entry.adc->info);
                return processor_.check(entry.adc->info, entry.adc->samples);
            });
        });
    }
}

void ReadoutStages::check_follows(Entry& entry, int ticks)
{
    FrameInfo const& info = entry.info;
    long double start_ns = static_cast<long double>(info.time_ns) + info.first_tick * info.tick_ns;
    long double end_ns = start_ns + ticks * info.tick_ns;
    if (raw::Record const* const record = entry.stored.value().record()) { // whose time counts from its own trigger
        raw::RecordIndex::Window const window = raw::window_of(*record).value();
        start_ns = static_cast<long double>(window.begin) * raw::ns_per_step;
        end_ns = static_cast<long double>(window.end) * raw::ns_per_step;
    }
    auto const gap_ns = static_cast<double>(start_ns - std::exchange(end_ns_, end_ns).value_or(start_ns));
    if (std::abs(gap_ns) >= info.tick_ns) {
        entry.outcome.warnings.push_back(
            fmt::format("{}: it begins {} {} the end of the frame before, but is joined to it; are frames missing, or "
                        "out of order?",
                        entry.place(), in_time_units(std::abs(gap_ns) * 1e-9), gap_ns > 0 ? "after" : "before"));
        if (!std::exchange(has_told_of_gap_, true)) {
            warn(entry.outcome.warnings.back());
        }
    }
}

void ReadoutStages::cut(Item& item)
{
    Entry& entry = item.entries.front();
    if (entry.is_frame()) {
        entry.info = entry.adc->info;
        ReadoutCutter& cutter =
            cutter_ ? *cutter_
                    : cutter_.emplace(WindowGrid(entry.ratio, processor_.response_ticks(entry.info.channels)));
        entry.first_tick = cutter.ticks();
        entry.attempt(job_, [&] { in_context(entry.place(), [&] { cutter.add(std::move(entry.adc)); }); });
        entry.end_tick = cutter.ticks();
        if (entry.is_frame()) {
            check_follows(entry, static_cast<int>(entry.end_tick - entry.first_tick));
        }
        if (!entry.is_done && entry.end_tick > entry.first_tick) {
            wanted_.emplace_back(entry.first_tick, entry.end_tick);
        }
    }
    item.ends_readout = item.ends_readout || !entry.outcome.skipped.empty();
    item.cuts = cutter_ ? cutter_->cut(item.ends_readout) : std::vector<Cut>();
    for (Cut& each : item.cuts) {
        std::erase_if(wanted_, [&](auto const& ticks) { return ticks.second <= each.window.first_kept; });
        if (wanted_.empty() || wanted_.front().first >= each.window.end_kept) {
            each.sources.clear(); // an earlier job has written all of it
        } else if (dump_ != nullptr) {
            item.dump = std::exchange(dump_, nullptr);
        }
    }
    if (item.ends_readout) {
        cutter_.reset();
        end_ns_.reset();
        wanted_.clear();
    }
}

void ReadoutStages::compute(Item& item) const
{
    for (Cut& each : item.cuts) {
        ChargeFrame& result = item.windows.emplace_back();
        if (!each.sources.empty()) {
            DenseFrame const adc = each.assemble(processor_.host_memory());
            each.sources.clear();
            result = processor_.process_window(adc.info, adc.samples, std::exchange(item.dump, nullptr));
        }
    }
}

void ReadoutStages::splice(Item& item)
{
    Entry const& latest = waiting_.emplace_back(std::move(item.entries.front()));
    item.entries.clear();
    if (latest.is_frame() && !splicer_) {
        splicer_.emplace(latest.ratio);
    }
    for (std::size_t index = 0; index < item.cuts.size(); ++index) {
        splicer_.value().add(item.cuts[index].window, std::move(item.windows[index]));
    }
    for (; !waiting_.empty() && (!waiting_.front().is_frame() || splicer_.value().reaches(waiting_.front().end_tick));
         waiting_.pop_front()) {
        if (Entry& entry = item.entries.emplace_back(std::move(waiting_.front())); entry.is_wanted()) {
            Scope const scope(&processor_.events(), "frame");
            entry.charge = std::make_shared<ChargeStore>();
            entry.charge->add(splicer_.value().take(entry.info, entry.first_tick, entry.end_tick));
        }
    }
    if (item.ends_readout) {
        splicer_.reset();
    }
}

} // namespace wirespeed
