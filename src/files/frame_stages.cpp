#include "files/frame_stages.hpp"

#include "detector/detector.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <utility>

namespace wirespeed {
namespace {

/// Beside the output, where there must be room for it. The name is random, since jobs share folders.
std::filesystem::path spill_path_for(JobOutput const& output)
{
    return output.plan().path.parent_path() / fmt::format(".wirespeed.{:08x}.spill", std::random_device()());
}

bool has_anodes_in_order(Detector const& detector)
{
    std::map<int, std::int32_t> highest; // channel, by ident
    for (Anode const& anode : detector.anodes()) {
        highest[anode.ident()] = std::ranges::max(anode.channels());
    }
    return std::ranges::all_of(detector.anodes(), [&](Anode const& anode) {
        auto const own = highest.find(anode.ident());
        return own == highest.begin() || std::prev(own)->second < std::ranges::min(anode.channels());
    });
}

} // namespace

FrameStages::FrameStages(Processor& processor, FileJob const& job, JobSource& source, Taps* dump)
    : processor_(processor), job_(job), source_(source), dump_(dump),
      has_anodes_in_order_(has_anodes_in_order(processor.detector()))
{
}

void FrameStages::read(Item& item)
{
    if (current_.shares.empty()) {
        advance();
    }
    std::deque<RecordShare>& shares = current_.shares;
    if (!shares.empty()) {
        item.share = std::move(shares.front());
        shares.pop_front();
    }
    Entry const& entry = item.entries.emplace_back(shares.empty() ? std::exchange(current_.entry, {}) : current_.entry);
    item.dump = entry.is_wanted() ? std::exchange(dump_, nullptr) : nullptr;
}

// To find a record's fragments takes about as long as a GPU needs for them, and HDF5 does it on one thread. So the
// next record is opened while this one's anodes go through the other stages.
void FrameStages::advance()
{
    current_ = next_.valid() ? next_.get() : open_next();
    std::shared_ptr<raw::OpenRecord const> earlier = std::exchange(record_, nullptr);
    if (current_.shares.empty()) {
        return;
    }
    auto const scope = std::make_shared<AsyncScope>(&processor_.events(), "frame");
    std::ranges::for_each(current_.shares, [&](RecordShare& share) { share.scope = scope; });
    if (current_.shares.size() > 1 && processor_.threads().count() > 1) {
        record_ = current_.shares.front().record;
        next_ = std::async(std::launch::async, [this, earlier = std::move(earlier)]() mutable {
            Opened next = open_next();
            earlier.reset(); // a stage that closed its file would have to wait for HDF5's lock
            return next;
        });
    }
}

FrameStages::Opened FrameStages::open_next()
{
    Scope const scope(&processor_.events(), "read");
    Opened opened{{source_.next()}};
    Entry& entry = opened.entry;
    if (raw::Record const* const record = entry.is_wanted() ? entry.stored.value().record() : nullptr) {
        entry.attempt(job_, [&] { opened.shares = in_context(entry.place(), [&] { return share_out(*record); }); });
    }
    return opened;
}

std::deque<RecordShare> FrameStages::share_out(raw::Record const& record) const
{
    auto const open = std::make_shared<raw::OpenRecord const>(record);
    std::map<int, raw::RecordPart> parts =
        open->index().parts([&](int channel) { return processor_.detector().ident_of(channel); });
    if (std::optional<int> const only = processor_.options().anode) {
        int const kept = parts.contains(*only) ? *only : parts.begin()->first; // the Processor refuses any other
        std::erase_if(parts, [&](auto const& part) { return part.first != kept; });
    }
    std::deque<RecordShare> shares;
    for (auto& [ident, part] : parts) {
        shares.push_back({.record = open, .part = std::move(part), .is_last = ident == parts.rbegin()->first});
    }
    return shares;
}

void FrameStages::load(Item& item) const
{
    Entry& entry = item.entries.front();
    if (std::optional<RecordShare>& share = item.share) {
        Scope scope(&processor_.events(), "decode");
        entry.attempt(job_, [&] {
            share->loaded =
                in_context(entry.place(), [&] { return share->record->load(share->part, processor_.host_memory()); });
        });
        scope.count_bytes(share->loaded.bytes.size());
    } else if (entry.is_wanted()) {
        entry.attempt(job_, [&] { entry.load(processor_.events()); });
    }
}

void FrameStages::submit(Item& item) const
{
    if (Entry& entry = item.entries.front(); entry.is_wanted()) {
        entry.attempt(job_, [&] {
            item.pending = in_context(entry.place(), [&] {
                return item.share ? processor_.submit_part(item.share->loaded.frame.info,
                                                           item.share->loaded.frame.samples, item.dump)
                                  : processor_.submit(entry.adc->info, entry.adc->samples, item.dump);
            });
        });
    }
}

void FrameStages::collect(Item& item) const
{
    Entry& entry = item.entries.front();
    if (item.pending) {
        entry.attempt(job_,
                      [&] { item.result = in_context(entry.place(), [&] { return item.pending.value().get(); }); });
    }
    entry.adc.reset();
    if (item.share) {
        item.share->loaded.bytes = {};
        if (FrameWriter const& writer = entry.output->writer(); has_anodes_in_order_ && writer.writes_ahead()) {
            Scope const scope(&processor_.events(), "encode");
            entry.piece = writer.encode_ahead(std::move(item.result.charge), entry.number);
        }
    }
}

void FrameStages::gather(Item& item)
{
    Entry& entry = item.entries.front();
    if (entry.is_wanted() && skipped_.empty()) {
        charge_ = charge_ ? charge_ : std::make_shared<ChargeStore>(item.share ? spill_path_for(*entry.output) : "");
        charge_->add(std::move(item.result));
        if (!job_.format.is_sparse) {
            entry.attempt(job_, [&] {
                in_context(entry.place(), [&] { check_frame_size(std::ssize(charge_->rows()), charge_->ticks()); });
            });
        }
    }
    skipped_ = skipped_.empty() ? entry.outcome.skipped : skipped_;
    if (std::optional<RecordShare> const share = std::exchange(item.share, std::nullopt)) {
        damage_.add(share->loaded.damage);
        if (!share->is_last) {
            entry.has_more = true;
            item.entries.resize(entry.piece && skipped_.empty() ? 1 : 0);
            item.place.reset();
            return;
        }
        share->record->report(std::exchange(damage_, {}), entry.place());
    }
    entry.charge = std::exchange(charge_, nullptr);
    entry.outcome.skipped = std::exchange(skipped_, {});
}

} // namespace wirespeed
