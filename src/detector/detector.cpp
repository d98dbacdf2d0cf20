#include "detector/detector.hpp"

#include "core/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace wirespeed {

std::vector<std::int32_t> Anode::channels() const
{
    std::vector<std::int32_t> all;
    for (PlaneRows const& plane : planes) {
        all.insert(all.end(), plane.channels.begin(), plane.channels.end());
    }
    return all;
}

Detector::Detector(Description description) : description_(std::move(description))
{
    std::vector<AnodeWires> wires;
    std::filesystem::path source = description_.path;
    if (auto const* const file = std::get_if<std::string>(&description_.wires)) {
        source = find(*file);
        wires = read_wires(source);
        files_.push_back(identify_file(source));
    }
    in_context(source.string(), [&] {
        if (auto const* const plans = std::get_if<std::vector<WrappedAnode>>(&description_.wires)) {
            std::ranges::transform(*plans, std::back_inserter(wires), wind);
        }
        if (wires.empty()) {
            refuse("it has no anodes");
        }
        for (AnodeWires& wound : wires) {
            PerPlane<PlaneRows> planes = arrange_rows(wound);
            ChannelPlace place{static_cast<int>(anodes_.size()), 0};
            for (int const channel : anodes_.emplace_back(Anode{std::move(wound), std::move(planes)}).channels()) {
                if (!places_.emplace(channel, place).second) {
                    refuse("channel {} belongs to two planes", channel);
                }
                ++place.row;
            }
        }
    });

    find(description_.usual.field_response);
    for (auto const& [ident, exception] : description_.exceptions) {
        anode(ident);
        find(exception.field_response);
    }
}

Anode const& Detector::anode(int ident) const
{
    std::vector<int> idents;
    for (Anode const& candidate : anodes_) {
        if (candidate.ident() == ident) {
            return candidate;
        }
        idents.push_back(candidate.ident());
    }
    refuse("the detector {} has no anode {} (it has {})", description_.name, ident, fmt::join(idents, ", "));
}

std::optional<Detector::ChannelPlace> Detector::locate(int channel) const
{
    auto const found = places_.find(channel);
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

FieldResponse const& Detector::field_response(int ident) const
{
    std::string const& name = description_.anode(ident).field_response;
    std::scoped_lock const lock(mutex_);
    if (!responses_.contains(name)) {
        std::filesystem::path const path = find(name);
        responses_.emplace(name, read_field_response(path));
        files_.push_back(identify_file(path));
    }
    return responses_.at(name);
}

std::vector<FileIdentity> Detector::files() const
{
    std::scoped_lock const lock(mutex_);
    return files_;
}

std::filesystem::path Detector::find(std::string const& name) const
{
    std::error_code ignored;
    std::filesystem::path beside = description_.path.parent_path() / name;
    return std::filesystem::exists(beside, ignored) ? beside : find_data_file(name);
}

} // namespace wirespeed
