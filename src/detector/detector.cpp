#include "detector/detector.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "detector/cached.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace wirespeed {
namespace {

std::filesystem::path find_for(Description const& description, std::string const& name)
{
    std::error_code ignored;
    std::filesystem::path beside = description.path.parent_path() / name;
    return std::filesystem::exists(beside, ignored) ? beside : find_data_file(name);
}

} // namespace

std::vector<std::int32_t> Anode::channels() const
{
    std::vector<std::int32_t> all;
    for (PlaneRows const& plane : planes) {
        all.insert(all.end(), plane.channels.begin(), plane.channels.end());
    }
    return all;
}

std::vector<double> Anode::conductor_lengths(int plane) const
{
    std::vector<double> lengths(planes[plane].rows());
    for (std::size_t face = 0; face < wires.faces.size(); ++face) {
        for (std::size_t index = 0; Wire const& wire : wires.faces[face][plane].wires()) {
            lengths[planes[plane].row_of_wire[face][index++]] += wire.length();
        }
    }
    return lengths;
}

Detector::Detector(Description description, Needs needs) : description_(std::move(description))
{
    add_anodes();
    for (auto const& [ident, exception] : description_.exceptions) {
        anode(ident);
    }
    in_context(description_.path.string(), [&] {
        for (std::vector<int> const& group : description_.groups) {
            std::ranges::for_each(group, [&](int channel) { locate(channel); });
        }
        std::ranges::for_each(description_.calibration, [&](auto const& entry) {
            if (!description_.anode(ident_of(entry.first)).electronics.response_file.empty() &&
                entry.second.shaping > 0) {
                refuse("channel {} cannot have a shaping time of its own, since its response is a table", entry.first);
            }
        });
    });
    auto const is_known = [&](int channel) { return places_.contains(channel); };
    if (auto const stray = std::ranges::find_if_not(description_.bad_channels, is_known);
        stray != description_.bad_channels.end()) {
        warn(fmt::format("{}: bad_channels has channel {}, which the wires do not; is the list of another detector?",
                         description_.path.string(), *stray));
    }
    if (needs == Needs::responses) {
        read_electronics();
    }
    for (Anode const& each : anodes_) {
        auto const* const file = std::get_if<std::string>(&description_.anode(each.ident()).field_response);
        if (file != nullptr && needs == Needs::responses) {
            identify(*file);
        }
    }
}

void Detector::add_anodes()
{
    WireSource const& given = description_.wires;
    std::filesystem::path const source = given.file.empty() ? description_.path : find_for(description_, given.file);
    std::vector<AnodeWires> wires;
    if (!given.file.empty()) {
        wires = cached_wires(files_.emplace_back(identify_file(source)));
    }
    in_context(source.string(), [&] {
        std::ranges::transform(given.wound, std::back_inserter(wires), wind);
        if (!given.copies.empty()) {
            std::vector<AnodeWires> const originals = std::exchange(wires, {});
            for (AnodeCopy const& copy : given.copies) {
                wires.push_back(copy_anode(originals, copy));
            }
        }
        if (wires.empty()) {
            refuse("it has no anodes");
        }
        for (AnodeWires& wound : wires) {
            if (std::ranges::count(anodes_, wound.ident, &Anode::ident) > 0) {
                refuse("two anodes have the ident {}", wound.ident);
            }
            PerPlane<PlaneRows> planes = arrange_rows(wound);
            anodes_.push_back({std::move(wound), std::move(planes)});
            index_channels(static_cast<int>(anodes_.size()) - 1);
        }
    });
}

void Detector::read_electronics()
{
    auto const read = [&](Electronics& electronics) {
        if (!electronics.response_file.empty()) {
            electronics.read_response(identify(electronics.response_file).path);
        }
    };
    read(description_.usual.electronics);
    for (auto& [ident, own] : description_.exceptions) {
        read(own.electronics);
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

void Detector::index_channels(int position)
{
    for (int plane = 0; plane < plane_count; ++plane) {
        PlaneRows const& rows = anodes_[position].planes[plane];
        for (int row = 0; row < rows.rows(); ++row) {
            if (!places_.emplace(rows.channels[row], ChannelPlace{position, plane, rows.first_row + row}).second) {
                refuse("channel {} belongs to two planes", rows.channels[row]);
            }
        }
    }
}

Detector::ChannelPlace Detector::locate(int channel) const
{
    auto const found = places_.find(channel);
    if (found == places_.end()) {
        refuse("the detector {} has no channel {} (is this frame from another detector? See --detector)",
               description_.name, channel);
    }
    return found->second;
}

FieldResponse const& Detector::field_response(int ident) const
{
    auto const& source = description_.anode(ident).field_response;
    std::scoped_lock const lock(mutex_);
    for (auto const& [known, response] : responses_) {
        if (known == source) {
            return response;
        }
    }
    if (auto const* const stack = std::get_if<WireStack>(&source)) {
        auto const compute = [&] { return cached_field_response(*stack); };
        return responses_.emplace_back(source, in_context(description_.path.string(), compute)).second;
    }
    return responses_.emplace_back(source, cached_field_response(identify(std::get<std::string>(source)))).second;
}

PerPlane<std::vector<NoiseSpectrum>> Detector::noise_spectra(std::string const& name) const
{
    std::scoped_lock const lock(mutex_);
    return read_noise_spectra(identify(name).path);
}

FileIdentity Detector::identify(std::string const& name) const
{
    std::filesystem::path const path = find_for(description_, name);
    auto const known = std::ranges::find(files_, path, &FileIdentity::path);
    return known != files_.end() ? *known : files_.emplace_back(identify_file(path));
}

std::vector<FileIdentity> Detector::files() const
{
    std::scoped_lock const lock(mutex_);
    return files_;
}

std::shared_ptr<raw::ChannelMap const> channel_map_of(Description const& description)
{
    if (description.channel_map.empty()) {
        return nullptr;
    }
    return std::make_shared<raw::ChannelMap const>(
        raw::read_channel_map(find_for(description, description.channel_map)));
}

} // namespace wirespeed
