#include "files/charge_store.hpp"

#include "core/masks.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed {
namespace {

constexpr std::size_t most_held_bytes = 32U << 20U; // the charge of some 16 busy anodes
constexpr std::size_t cached_samples = 1U << 17U;   // so many stay in a core's cache on their way from the disk

} // namespace

void ChargeStore::add(ChargeFrame part)
{
    std::vector<float> const& summary = part.has_wiener() ? part.noise : part.thresholds;
    if (part.has_wiener()) {
        wiener_ = wiener_ ? wiener_ : std::make_shared<ChargeStore>(spill_path_);
        wiener_->add({{.channels = part.info.channels}, part.ticks, part.rois, std::move(part.wiener), summary});
    }
    Part& kept = parts_.emplace_back(Part{std::move(part.rois), std::move(part.charge)});
    warnings_.insert(warnings_.end(), part.warnings.begin(), part.warnings.end());
    auto const earlier = std::ssize(rows_);
    std::span<Roi const> rois = kept.rois;
    for (std::size_t row = 0, first_sample = 0; row < part.info.channels.size(); ++row) {
        std::size_t count = 0;
        std::size_t samples = 0;
        for (; count < rois.size() && std::cmp_equal(rois[count].row, row); ++count) {
            samples += rois[count].ticks;
        }
        rows_.push_back({part.info.channels[row], rois.first(count),
                         summary.empty() ? std::nullopt : std::optional(summary[row]),
                         static_cast<int>(parts_.size()) - 1, first_sample, samples});
        rois = rois.subspan(count);
        first_sample += samples;
    }

    ticks_ = std::max(ticks_, part.ticks);
    if (parts_.size() == 1) {
        info_ = std::move(part.info);
        info_.channels.clear();
    } else {
        add_masks(info_.masks, part.info.masks);
    }
    auto const added = rows_.begin() + earlier;
    if (added != rows_.end()) { // as a rule the anodes come in order, and none of the earlier rows need move
        std::ranges::inplace_merge(std::ranges::upper_bound(rows_.begin(), added, added->channel, {}, &Row::channel),
                                   added, rows_.end(), {}, &Row::channel);
    }
    if (held_bytes_ += sizeof(float) * kept.charge.size(); held_bytes_ > most_held_bytes && !spill_path_.empty()) {
        spill(kept);
    }
}

void ChargeStore::spill(Part& part)
{
    if (!spill_) {
        spill_ = OutputFile::kept(spill_path_, "");
        spilled_.emplace(spill_path_);
        std::filesystem::remove(spill_path_);
    }
    part.spilled_at = spill_->size();
    spill_->write(std::as_bytes(std::span(part.charge)));
    part.charge = std::vector<float>();
}

std::size_t ChargeStore::roi_count() const
{
    return std::transform_reduce(parts_.begin(), parts_.end(), std::size_t(0), std::plus(),
                                 [](Part const& part) { return part.rois.size(); });
}

void ChargeStore::read(std::span<Row const> rows, Use const& use) const
{
    std::vector<float> fetched;
    while (!rows.empty()) {
        Row const& first = rows.front();
        std::size_t count = 0;
        std::size_t samples = 0;
        for (; count < rows.size() && samples < cached_samples && rows[count].part == first.part &&
               rows[count].first_sample == first.first_sample + samples;
             ++count) {
            samples += rows[count].samples;
        }
        if (Part const& part = parts_[first.part]; part.spilled_at) {
            fetched.resize(std::max(fetched.size(), samples));
            spilled_.value().read_into(*part.spilled_at + sizeof(float) * first.first_sample,
                                       std::as_writable_bytes(std::span(fetched).first(samples)));
            use(rows.first(count), std::span(fetched).first(samples));
        } else {
            use(rows.first(count), std::span(part.charge).subspan(first.first_sample, samples));
        }
        rows = rows.subspan(count);
    }
}

} // namespace wirespeed
